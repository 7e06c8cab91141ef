#include "server/node/process_files.h"

#include <algorithm>
#include <utility>

#include "common/folder_path.h"
#include "common/status.h"
#include "common/work.h"
#include "server/os/pack.h"

namespace gpujob::node {

absl::Status ProcessFiles::Check(const internal::ProcessPlan& plan,
                                 const internal::PassResult& result) {
  bool fit = std::cmp_less_equal(result.files_size(), plan.limits().output_files());
  uint64_t room = plan.limits().output_bytes();
  for (const v1::OutputFile& file : result.files()) {
    const auto matches = [&](const std::string& pattern) {
      return MatchesPattern(pattern, file.path());
    };
    fit = fit && CheckFolderPath(file.path()).ok() && SizeOf(file.content()) <= room &&
          std::ranges::any_of(plan.process().outputs(), matches);
    room -= SizeOf(file.content());
  }
  return fit ? absl::OkStatus() : absl::InternalError("the worker's files do not fit the job");
}

absl::StatusOr<ProcessFiles> ProcessFiles::Open(const internal::ProcessPlan& plan,
                                                const std::string& user,
                                                const store::BlobStore& blobs) {
  ProcessFiles files;
  GPUJOB_ASSIGN_OR_RETURN(files.inputs_, blobs.CreateDraft());
  GPUJOB_ASSIGN_OR_RETURN(files.outputs_, blobs.CreateDraft());
  os::Pack pack(files.inputs_.get());
  const auto add = [&](const v1::Content& content) -> absl::Status {
    if (!content.has_blob()) return absl::OkStatus();
    GPUJOB_ASSIGN_OR_RETURN(const UniqueFd blob, blobs.Read(user, content.blob()));
    return pack.Put(blob.get(), content.blob().size());
  };
  GPUJOB_RETURN_IF_ERROR(add(plan.process().stdin()));
  for (const v1::FolderEntry& entry : plan.process().folder()) {
    GPUJOB_RETURN_IF_ERROR(add(entry.content()));
  }
  return files;
}

absl::Status ProcessFiles::Publish(const BoundPass& pass, store::BlobStore& blobs,
                                   store::Claim& room, internal::PassResult& result) const {
  os::Pack pack(outputs_.get());
  const auto publish = [&](v1::Content& content) -> absl::Status {
    if (!content.has_blob()) return absl::OkStatus();
    GPUJOB_ASSIGN_OR_RETURN(UniqueFd draft, blobs.CreateDraft());
    GPUJOB_RETURN_IF_ERROR(pack.Take(draft.get(), content.blob().size()));
    GPUJOB_ASSIGN_OR_RETURN(*content.mutable_blob(),
                            blobs.Publish(pass.user, std::move(draft), room, pass.digest_form));
    return absl::OkStatus();
  };
  for (v1::OutputFile& file : *result.mutable_files()) {
    GPUJOB_RETURN_IF_ERROR(publish(*file.mutable_content()));
  }
  for (v1::Artifact& artifact : *result.mutable_artifacts()) {
    GPUJOB_RETURN_IF_ERROR(publish(*artifact.mutable_content()));
  }
  return absl::OkStatus();
}

}  // namespace gpujob::node
