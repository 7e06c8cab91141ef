#include "server/api/report_stream.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "common/work.h"
#include "server/report/csv.h"
#include "server/report/page.h"
#include "server/report/sarif.h"

namespace gpujob::api {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;

// The job is found on the loop, the document is made on the pool, and gRPC's threads send it. One
// step follows another, so there is no lock, and a cancelled call shows as a failed write.
class ReportStream final : public grpc::ServerWriteReactor<v1::ReportResponse> {
 public:
  ReportStream(const Backend& backend, OpenReports& reports, Call call,
               const v1::ReportRequest& request)
      : backend_(backend), call_(std::move(call)), format_(request.format()) {
    if (!call_.refusal().ok()) {
      Finish(call_.End(call_.refusal()));
    } else if (format_ != v1::ReportRequest::SARIF && format_ != v1::ReportRequest::HTML &&
               format_ != v1::ReportRequest::CSV) {
      Finish(call_.End(absl::InvalidArgumentError("a report's format is SARIF, HTML or CSV")));
    } else {
      backend_.loop.Post([this, &reports, &id = request.job_id()] {
        reports.Get(call_.caller(), v1::ReportRequest::Format_Name(format_) + id,
                    std::bind_front(&ReportStream::Make, this, id),
                    std::bind_front(&ReportStream::OnMade, this));
      });
    }
  }

  void OnWriteDone(bool ok) override {
    ok ? SendPiece() : Finish(call_.End(absl::CancelledError()));
  }

  void OnDone() override { delete this; }

 private:
  void Make(const std::string& id, OpenReports::Done made) {
    backend_.jobs.inquiries().GetHistory(
        call_.caller(), id, [this, made = std::move(made)](absl::StatusOr<jobs::History> history) {
          if (!history.ok()) return made(history.status());
          backend_.pool.Post([this, made, found = *std::move(history)]() mutable {
            absl::StatusOr<std::string> text =
                Write({std::move(found.job), std::move(found.spec), std::move(found.progress)});
            if (!text.ok()) return backend_.loop.Post([made, text] { made(text.status()); });
            const auto document = std::make_shared<const std::string>(*std::move(text));
            backend_.loop.Post([made, document] { made(document); });
          });
        });
  }

  void OnMade(absl::StatusOr<std::shared_ptr<const std::string>> document) {
    if (!document.ok()) return Finish(call_.End(document.status()));
    document_ = *std::move(document);
    SendPiece();
  }

  absl::StatusOr<std::string> Write(report::Subject subject) const {
    if (format_ == v1::ReportRequest::SARIF) return report::Sarif(subject);
    if (format_ == v1::ReportRequest::CSV) return report::Csv(subject);
    // A command's folder may hold gigabytes. A page can do without such a file, or one that is
    // gone.
    uint64_t room = uint64_t{64} << 20;
    google::protobuf::RepeatedPtrField<v1::File> listed;
    for (const std::string& path : report::PathsOfInterest(subject)) {
      const v1::Content* content = report::ContentAt(subject.spec, path);
      if (content == nullptr || SizeOf(*content) > room) continue;
      room -= SizeOf(*content);
      v1::File& file = *listed.Add();
      file.set_path(path);
      file.mutable_content()->set_data(
          content->has_blob()
              ? backend_.blobs.Read(subject.job.user(), content->blob()).value_or("")
              : content->data());
    }
    subject.spec.mutable_files()->Swap(&listed);
    return report::Page(subject);
  }

  void SendPiece() {
    response_.set_data(document_->substr(sent_, kPieceBytes));
    sent_ += response_.data().size();
    if (response_.data().empty()) return Finish(call_.End(absl::OkStatus()));
    call_.Sent(response_);
    StartWrite(&response_);
  }

  Backend backend_;
  Call call_;
  v1::ReportRequest::Format format_;
  std::shared_ptr<const std::string> document_;
  size_t sent_ = 0;
  v1::ReportResponse response_;
};

}  // namespace

grpc::ServerWriteReactor<v1::ReportResponse>* NewReportStream(const Backend& backend,
                                                              OpenReports& reports, Call call,
                                                              const v1::ReportRequest& request) {
  return new ReportStream(backend, reports, std::move(call), request);
}

}  // namespace gpujob::api
