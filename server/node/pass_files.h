#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/file.h"
#include "gpujob/internal/pass.pb.h"
#include "gpujob/internal/plan.pb.h"
#include "server/node/bound_pass.h"
#include "server/node/process_files.h"
#include "server/store/storage.h"

namespace gpujob::node {

// The files through which a worker gets large inputs and gives back large outputs. Where there are
// none, nothing here waits for the disk.
class PassFiles {
 public:
  static bool AnyIn(const internal::ExecuteRequest& request);
  // An artifact that is too large to stay inline.
  static bool AnyIn(const internal::PassResult& result);

  // Reserves room for the outputs: OUT_OF_RANGE if the user's limit leaves none.
  static absl::StatusOr<PassFiles> Open(const internal::ExecuteRequest& request,
                                        const std::string& user, store::Storage& storage);

  // In the order that ExecuteRequest gives.
  std::vector<int> Descriptors() const;

  // Completes the outputs of a worker's result from the plan, checks their sizes, and makes blobs
  // of those in files and of large artifacts. A program's files and the artifacts are weighed only
  // now. If the user's limit leaves them no room, they are left out and the result says so.
  absl::Status Publish(const BoundPass& pass, store::Storage& storage,
                       internal::PassResult& result);

 private:
  absl::Status PublishOutputs(const BoundPass& pass, store::BlobStore& blobs,
                              internal::PassResult& result);

  std::shared_ptr<store::Claim> room_;
  std::vector<UniqueFd> inputs_;
  std::vector<UniqueFd> drafts_;
  std::optional<ProcessFiles> packs_;
};

}  // namespace gpujob::node
