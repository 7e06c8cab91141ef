#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/file.h"
#include "gpujob/internal/pass.pb.h"
#include "gpujob/internal/worker.pb.h"
#include "server/node/bound_pass.h"
#include "server/store/blob_store.h"

namespace gpujob::node {

// The two packs of a ProcessPlan. A worker thus needs two descriptors however many files the job
// has, and never sees the store. Waits for the disk.
class ProcessFiles {
 public:
  static absl::StatusOr<ProcessFiles> Open(const internal::ProcessPlan& plan,
                                           const std::string& user, const store::BlobStore& blobs);

  std::vector<int> Descriptors() const { return {inputs_.get(), outputs_.get()}; }

  // Whether the files of a worker's result are ones that the plan asks for.
  static absl::Status Check(const internal::ProcessPlan& plan, const internal::PassResult& result);

  // Makes blobs of what is in the pack.
  absl::Status Publish(const BoundPass& pass, store::BlobStore& blobs, store::Claim& room,
                       internal::PassResult& result) const;

 private:
  UniqueFd inputs_;
  UniqueFd outputs_;
};

}  // namespace gpujob::node
