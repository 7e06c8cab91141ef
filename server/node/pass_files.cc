#include "server/node/pass_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/status.h"
#include "common/text.h"
#include "common/work.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob::node {
namespace {

constexpr auto kResults = store::Storage::Purpose::kResults;

std::vector<v1::Blob> InputsOf(const internal::Plan& plan) {
  std::vector<v1::Blob> inputs;
  const auto add = [&](const internal::PlannedBuffer& buffer) {
    if (buffer.array().content().has_blob()) inputs.push_back(buffer.array().content().blob());
  };
  std::ranges::for_each(plan.buffers(), add);
  std::ranges::for_each(plan.expectations(), add, &internal::PlannedExpectation::values);
  std::ranges::for_each(plan.reference().buffers(), add);
  std::ranges::for_each(plan.precedents(), add, &internal::Precedent::values);
  return inputs;
}

uint64_t PackBytes(const v1::Process& process) {
  uint64_t bytes = process.stdin().blob().size();
  for (const v1::FolderEntry& entry : process.folder()) bytes += entry.content().blob().size();
  return bytes;
}

bool IsLarge(const v1::Artifact& artifact) {
  return artifact.content().data().size() > (size_t{64} << 10);
}

bool NeedsBlob(const v1::OutputFile& file) { return file.content().has_blob(); }

bool NeedsBlob(const v1::Artifact& artifact) {
  return artifact.content().has_blob() || IsLarge(artifact);
}

// These two take a result's files, or its artifacts.

uint64_t RoomFor(const auto& items) {
  uint64_t bytes = 0;
  for (const auto& item : items) {
    if (NeedsBlob(item)) bytes += store::ChargeFor(SizeOf(item.content()));
  }
  return bytes;
}

auto TakeOutBlobs(auto& items) {
  auto all = std::exchange(items, {});
  decltype(all) taken;
  for (auto& item : all) (NeedsBlob(item) ? taken : items).Add(std::move(item));
  return taken;
}

// The job has run, so it keeps all that needs no blob.
void LeaveBehind(const std::string& why, internal::PassResult& result) {
  for (const v1::Artifact& artifact : TakeOutBlobs(*result.mutable_artifacts())) {
    result.add_notes(fmt::format("{} was not kept: {}", artifact.name(), why));
  }
  const auto files = TakeOutBlobs(*result.mutable_files());
  if (files.empty()) return;
  v1::Finding& finding = *result.add_findings();
  finding = findings::Error(findings::kLimit, "the output files find no room: " + why);
  finding.set_detail(fmt::format("{} did not come back; the first is {}",
                                 CountOf(files.size(), "file"), files[0].path()));
  finding.set_hint("narrow --output, or let the job compress its files");
}

absl::Status PublishArtifacts(const BoundPass& pass, store::BlobStore& blobs, store::Claim& room,
                              internal::PassResult& result) {
  for (v1::Artifact& artifact : *result.mutable_artifacts()) {
    if (!IsLarge(artifact)) continue;
    GPUJOB_ASSIGN_OR_RETURN(UniqueFd draft, blobs.CreateDraft());
    GPUJOB_RETURN_IF_ERROR(WriteAt(draft.get(), 0, artifact.content().data()));
    GPUJOB_ASSIGN_OR_RETURN(*artifact.mutable_content()->mutable_blob(),
                            blobs.Publish(pass.user, std::move(draft), room, pass.digest_form));
  }
  return absl::OkStatus();
}

// Takes what was brought back for a subgroup sweep out of the user's outputs.
void TakeSnapshot(const internal::ExecuteRequest& request, internal::PassResult& result) {
  const auto& planned = request.plan().outputs();
  const auto first = std::ranges::find_if(planned, &internal::PlannedOutput::snapshot);
  if (first == planned.end() || result.outputs().empty()) return;
  result.mutable_snapshot()->set_subgroup_size(request.subgroup_size());
  auto& outputs = *result.mutable_outputs();
  const auto taken = outputs.begin() + (first - planned.begin());
  for (auto output = taken; output != outputs.end(); ++output)
    result.mutable_snapshot()->add_buffers()->Swap(output->mutable_array());
  outputs.erase(taken, outputs.end());
}

}  // namespace

bool PassFiles::AnyIn(const internal::PassResult& result) {
  return std::ranges::any_of(result.artifacts(), IsLarge);
}

bool PassFiles::AnyIn(const internal::ExecuteRequest& request) {
  const internal::Plan& plan = request.plan();
  return request.has_process() || !InputsOf(plan).empty() ||
         !std::ranges::all_of(plan.outputs(), &internal::PlannedOutput::inline_data);
}

absl::StatusOr<PassFiles> PassFiles::Open(const internal::ExecuteRequest& request,
                                          const std::string& user, store::Storage& storage) {
  const store::BlobStore& blobs = storage.blobs();
  PassFiles files;
  if (request.has_process()) {
    GPUJOB_RETURN_IF_ERROR(storage.CheckDisk(PackBytes(request.process().process()), kResults));
    GPUJOB_ASSIGN_OR_RETURN(files.packs_, ProcessFiles::Open(request.process(), user, blobs));
    return files;
  }
  const internal::Plan& plan = request.plan();
  for (const v1::Blob& blob : InputsOf(plan)) {
    GPUJOB_ASSIGN_OR_RETURN(files.inputs_.emplace_back(), blobs.Read(user, blob));
  }
  uint64_t bytes = 0;
  for (const internal::PlannedOutput& output : plan.outputs()) {
    if (output.inline_data()) continue;
    GPUJOB_ASSIGN_OR_RETURN(files.drafts_.emplace_back(), blobs.CreateDraft());
    bytes += store::ChargeFor(plan.buffers(output.buffer()).size());
  }
  if (bytes == 0) return files;
  files.room_ = storage.NewClaim(user);
  GPUJOB_RETURN_IF_ERROR(
      Annotate(storage.Reserve(user, bytes, kResults, *files.room_), "the job's outputs"));
  return files;
}

std::vector<int> PassFiles::Descriptors() const {
  if (packs_) return packs_->Descriptors();
  std::vector<int> fds;
  fds.reserve(inputs_.size() + drafts_.size());
  for (const UniqueFd& file : inputs_) fds.push_back(file.get());
  for (const UniqueFd& file : drafts_) fds.push_back(file.get());
  return fds;
}

absl::Status PassFiles::Publish(const BoundPass& pass, store::Storage& storage,
                                internal::PassResult& result) {
  const internal::ExecuteRequest& request = pass.request;
  store::BlobStore& blobs = storage.blobs();
  GPUJOB_RETURN_IF_ERROR(PublishOutputs(pass, blobs, result));
  TakeSnapshot(request, result);
  room_.reset();
  if (packs_) GPUJOB_RETURN_IF_ERROR(ProcessFiles::Check(request.process(), result));
  const uint64_t bytes = RoomFor(result.files()) + RoomFor(result.artifacts());
  if (bytes == 0) return absl::OkStatus();

  const std::shared_ptr<store::Claim> room = storage.NewClaim(pass.user);
  const absl::Status reserved = storage.Reserve(pass.user, bytes, kResults, *room);
  if (absl::IsOutOfRange(reserved)) {
    LeaveBehind(Message(reserved), result);
    return absl::OkStatus();
  }
  GPUJOB_RETURN_IF_ERROR(Annotate(reserved, "the job's outputs"));
  if (packs_) GPUJOB_RETURN_IF_ERROR(packs_->Publish(pass, blobs, *room, result));
  return PublishArtifacts(pass, blobs, *room, result);
}

absl::Status PassFiles::PublishOutputs(const BoundPass& pass, store::BlobStore& blobs,
                                       internal::PassResult& result) {
  if (result.outputs().empty()) return absl::OkStatus();
  const internal::Plan& plan = pass.request.plan();
  const auto wrong = [] { return absl::InternalError("the worker's outputs do not fit the job"); };
  if (result.outputs_size() != plan.outputs_size()) return wrong();

  auto draft = drafts_.begin();
  for (int i = 0; i < plan.outputs_size(); ++i) {
    const internal::PlannedBuffer& buffer = plan.buffers(plan.outputs(i).buffer());
    v1::Output output;
    output.set_name(plan.outputs(i).name());
    v1::Array& array = *output.mutable_array();
    array.set_type(buffer.type());
    *array.mutable_shape() = buffer.shape();
    if (plan.outputs(i).inline_data()) {
      array.mutable_content()->set_data(result.outputs(i).array().content().data());
      if (array.content().data().size() != buffer.size()) return wrong();
    } else {
      GPUJOB_ASSIGN_OR_RETURN(const uint64_t size, FileSize(draft->get()));
      if (size != buffer.size()) return wrong();
      GPUJOB_ASSIGN_OR_RETURN(
          *array.mutable_content()->mutable_blob(),
          blobs.Publish(pass.user, std::move(*draft++), *room_, pass.digest_form));
    }
    *result.mutable_outputs(i) = std::move(output);
  }
  return absl::OkStatus();
}

}  // namespace gpujob::node
