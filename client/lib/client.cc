#include "client/lib/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

#include "client/lib/connection.h"
#include "client/lib/download.h"
#include "client/lib/job_stream.h"
#include "client/lib/local_file.h"
#include "client/lib/random_id.h"
#include "client/lib/upload.h"
#include "common/blob_digest.h"
#include "common/credential.h"
#include "common/platform.h"
#include "common/text.h"
#include "common/work.h"

namespace gpujob::client {
namespace {

using JobStub = v1::JobService::Stub;

// The smallest pieces stay inline, which takes the fewest uploads.
absl::Status UploadExcess(Connection& connection, v1::JobSpec& spec, const Observer& observer,
                          const std::stop_token& stop) {
  std::vector<v1::Content*> pieces;
  if (spec.ByteSizeLong() > kInlineBytes) pieces = ContentIn(spec);
  std::ranges::sort(pieces, {}, [](const v1::Content* piece) { return piece->data().size(); });
  std::vector<v1::Content*> excess;
  std::vector<Source> sources;
  for (uint64_t total = 0; v1::Content * piece : pieces) {
    total += piece->data().size();
    if (total <= kInlineBytes) continue;
    excess.push_back(piece);
    sources.push_back(Source::Of(piece->data()));
  }
  GPUJOB_ASSIGN_OR_RETURN(const auto blobs, UploadBlobs(connection, sources, observer, stop));
  for (size_t i = 0; i < excess.size(); ++i) *excess[i]->mutable_blob() = blobs[i];
  return stop.stop_requested() ? Stopped() : absl::OkStatus();
}

// As another client may have sent it. A file that comes back unchanged must keep its digest.
bool HasLargePlainFile(const v1::JobSpec& spec) {
  const v1::Process* process = ProcessOf(spec);
  return process != nullptr && std::ranges::any_of(process->folder(), [](const auto& entry) {
           const v1::Blob& blob = entry.content().blob();
           return blob.size() >= kLeastTreeBytes && FormOf(blob.digest()) == DigestForm::kPlain;
         });
}

absl::StatusOr<v1::Blob> UploadOne(Connection& connection, const Source& source,
                                   const Observer& observer, const std::stop_token& stop) {
  GPUJOB_ASSIGN_OR_RETURN(const auto blobs, UploadBlobs(connection, {&source, 1}, observer, stop));
  return blobs.front();
}

absl::StatusOr<v1::Job> SubmitAs(const std::string& request_id, v1::JobSpec spec,
                                 Connection& connection, const std::stop_token& stop) {
  v1::SubmitRequest request;
  *request.mutable_spec() = std::move(spec);
  request.set_request_id(request_id);
  GPUJOB_ASSIGN_OR_RETURN(v1::SubmitResponse response,
                          Call(connection, connection.jobs(), &JobStub::Submit, request, stop));
  return std::move(*response.mutable_job());
}

absl::StatusOr<v1::GetResponse> GetRecord(Connection& connection, std::string_view job_id,
                                          bool include_spec, const std::stop_token& stop) {
  v1::GetRequest request;
  request.set_job_id(ToValidUtf8(job_id));
  request.set_include_spec(include_spec);
  return Call(connection, connection.jobs(), &JobStub::Get, request, stop);
}

}  // namespace

Client::Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

absl::StatusOr<Client> Client::Connect(ConnectOptions options) {
  GPUJOB_ASSIGN_OR_RETURN(auto connection, Connection::Open(std::move(options)));
  return Client(std::move(connection));
}

absl::StatusOr<Membership> Client::Join(std::string_view invite, ConnectOptions options,
                                        const std::stop_token& stop) {
  GPUJOB_ASSIGN_OR_RETURN(v1::Credential credential,
                          ParseCredential(CredentialKind::kInvite, invite));
  v1::JoinRequest request;
  request.set_invite_secret(credential.secret());
  request.set_token_secret(NewSecret());
  credential.set_secret(request.token_secret());
  Membership membership = {.token = FormatCredential(CredentialKind::kToken, credential)};
  options.token = membership.token;
  GPUJOB_ASSIGN_OR_RETURN(const Client client, Connect(std::move(options)));
  Connection& connection = *client.connection_;
  GPUJOB_ASSIGN_OR_RETURN(membership.terms, Call(connection, connection.accounts(),
                                                 &v1::AccountService::Stub::Join, request, stop));
  return membership;
}

absl::StatusOr<v1::Job> Client::Run(v1::JobSpec spec, const Observer& observer,
                                    const std::stop_token& stop) const {
  GPUJOB_RETURN_IF_ERROR(UploadExcess(*connection_, spec, observer, stop));
  spec.set_tree_digests(!HasLargePlainFile(spec));
  v1::RunRequest request;
  *request.mutable_spec() = std::move(spec);
  request.set_request_id(RandomId());
  JobStream stream(*connection_, observer);
  absl::StatusOr<v1::Job> job = stream.Run(request, stop);
  if (!absl::IsCancelled(job.status()) || !connection_->Reached()) return job;

  std::string job_id = stream.job_id();
  if (job_id.empty()) {
    // The request may have arrived although its answer did not. Repeating it names that job.
    GPUJOB_ASSIGN_OR_RETURN(const v1::Job started,
                            SubmitAs(request.request_id(), request.spec(), *connection_, {}));
    job_id = started.id();
  }
  GPUJOB_RETURN_IF_ERROR(Cancel(job_id).status());
  return stream.Watch(job_id, {});
}

absl::StatusOr<v1::Job> Client::Submit(v1::JobSpec spec, const Observer& observer,
                                       const std::stop_token& stop) const {
  GPUJOB_RETURN_IF_ERROR(UploadExcess(*connection_, spec, observer, stop));
  spec.set_tree_digests(!HasLargePlainFile(spec));
  // Once the request is on its way, only its answer can tell the caller that there is a job.
  return SubmitAs(RandomId(), std::move(spec), *connection_, {});
}

absl::StatusOr<v1::Job> Client::Watch(std::string_view job_id, const Observer& observer,
                                      const std::stop_token& stop) const {
  return JobStream(*connection_, observer).Watch(ToValidUtf8(job_id), stop);
}

absl::StatusOr<v1::Job> Client::Attach(std::string_view job_id, DebuggerChannel& channel,
                                       const Observer& observer,
                                       const std::stop_token& stop) const {
  return JobStream(*connection_, observer).Attach(ToValidUtf8(job_id), channel, stop);
}

absl::StatusOr<v1::Job> Client::Get(std::string_view job_id, const std::stop_token& stop) const {
  GPUJOB_ASSIGN_OR_RETURN(v1::GetResponse record,
                          GetRecord(*connection_, job_id, /*include_spec=*/false, stop));
  return std::move(*record.mutable_job());
}

absl::StatusOr<v1::JobSpec> Client::GetSpec(std::string_view job_id,
                                            const std::stop_token& stop) const {
  GPUJOB_ASSIGN_OR_RETURN(v1::GetResponse record,
                          GetRecord(*connection_, job_id, /*include_spec=*/true, stop));
  return std::move(*record.mutable_spec());
}

absl::StatusOr<v1::ListResponse> Client::List(const v1::ListRequest& request,
                                              const std::stop_token& stop) const {
  return Call(*connection_, connection_->jobs(), &JobStub::List, request, stop);
}

absl::StatusOr<v1::Job> Client::Cancel(std::string_view job_id, const std::stop_token& stop) const {
  v1::CancelRequest request;
  request.set_job_id(ToValidUtf8(job_id));
  GPUJOB_ASSIGN_OR_RETURN(v1::CancelResponse response,
                          Call(*connection_, connection_->jobs(), &JobStub::Cancel, request, stop));
  return std::move(*response.mutable_job());
}

absl::StatusOr<std::string> Client::Report(std::string_view job_id,
                                           v1::ReportRequest::Format format,
                                           const std::stop_token& stop) const {
  v1::ReportRequest request;
  request.set_job_id(ToValidUtf8(job_id));
  request.set_format(format);
  Retry retry(*connection_, stop);
  while (true) {
    Attempt attempt(*connection_, stop);
    const auto stream = connection_->jobs().Report(attempt.context(), request);
    std::string document;
    for (v1::ReportResponse piece; stream->Read(&piece);) document += piece.data();
    const grpc::Status status = stream->Finish();
    if (status.ok()) {
      retry.NoteProgress();
      return document;
    }
    GPUJOB_RETURN_IF_ERROR(retry.After(status));
  }
}

absl::StatusOr<v1::DescribeResponse> Client::Describe(const std::stop_token& stop) const {
  return Call(*connection_, connection_->node(), &v1::NodeService::Stub::Describe,
              v1::DescribeRequest(), stop);
}

absl::StatusOr<v1::ListExamplesResponse> Client::ListExamples(const std::stop_token& stop) const {
  return Call(*connection_, connection_->node(), &v1::NodeService::Stub::ListExamples,
              v1::ListExamplesRequest(), stop);
}

absl::Status Client::Monitor(const std::function<bool(const v1::MonitorResponse&)>& show,
                             const std::stop_token& stop) const {
  Retry retry(*connection_, stop);
  while (true) {
    Attempt attempt(*connection_, stop);
    const auto stream = connection_->node().Monitor(attempt.context(), {});
    bool wanted = true;
    for (v1::MonitorResponse view; wanted && stream->Read(&view);) {
      retry.NoteProgress();
      wanted = show(view);
    }
    if (!wanted) attempt.context()->TryCancel();
    const grpc::Status ending = stream->Finish();
    if (!wanted) return absl::OkStatus();
    GPUJOB_RETURN_IF_ERROR(retry.After(
        ending.ok() ? grpc::Status(grpc::UNAVAILABLE, "the server ended the stream") : ending));
  }
}

absl::StatusOr<v1::Blob> Client::Upload(std::string_view bytes, const Observer& observer,
                                        const std::stop_token& stop) const {
  return UploadOne(*connection_, Source::Of(bytes), observer, stop);
}

absl::StatusOr<v1::Blob> Client::UploadFile(const FileRange& file, const Observer& observer,
                                            const std::stop_token& stop) const {
  GPUJOB_ASSIGN_OR_RETURN(const Source source, Source::Of(file, connection_->digests()));
  return UploadOne(*connection_, source, observer, stop);
}

absl::StatusOr<v1::JobSpec> Client::Complete(DraftSpec draft, const Observer& observer,
                                             const std::stop_token& stop) const {
  if (draft.files.empty()) return std::move(draft.spec);
  std::vector<Source> sources;
  for (const FileRange& file : draft.files) {
    GPUJOB_ASSIGN_OR_RETURN(sources.emplace_back(), Source::Of(file, connection_->digests()));
  }
  GPUJOB_ASSIGN_OR_RETURN(const auto blobs, UploadBlobs(*connection_, sources, observer, stop));
  for (v1::Content* content : ContentIn(draft.spec)) {
    if (const auto file = draft.FileOf(*content)) *content->mutable_blob() = blobs[*file];
  }
  return std::move(draft.spec);
}

absl::Status Client::Download(const v1::Content& content, const Sink& sink,
                              const Observer& observer, const std::stop_token& stop) const {
  if (!content.has_blob()) return sink(content.data());
  return DownloadBlob(*connection_, content.blob(), sink, observer, stop);
}

absl::Status Client::DownloadFile(const v1::Content& content, const std::filesystem::path& path,
                                  const Observer& observer, const std::stop_token& stop) const {
  GPUJOB_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  const auto write = [&](std::string_view bytes) { return file.Write(bytes); };
  GPUJOB_RETURN_IF_ERROR(Download(content, write, observer, stop));
  return file.Commit();
}

absl::StatusOr<std::string> Client::Read(const v1::Content& content, const Observer& observer,
                                         const std::stop_token& stop) const {
  // The size is only the server's word, so it is not believed without bound.
  constexpr uint64_t kMostReserved = uint64_t{1} << 30;
  constexpr uint64_t kLeastTouchedAhead = uint64_t{16} << 20;
  std::string whole;
  whole.reserve(std::min(content.blob().size(), kMostReserved));
  // The first touch of fresh memory takes as long as the bytes take to come.
  std::future<void> ahead;
  if (whole.capacity() >= kLeastTouchedAhead) {
    ahead = std::async(TouchAhead, whole.data(), whole.capacity());
  }
  const auto append = [&](std::string_view bytes) {
    if (whole.size() + bytes.size() > whole.capacity()) ahead = {};
    whole += bytes;
    return absl::OkStatus();
  };
  GPUJOB_RETURN_IF_ERROR(Download(content, append, observer, stop));
  return whole;
}

}  // namespace gpujob::client
