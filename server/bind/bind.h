#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpujob/internal/module.pb.h"
#include "gpujob/internal/plan.pb.h"
#include "gpujob/v1/spec.pb.h"

namespace gpujob::bind {

struct Binding {
  void AddBytes(uint64_t bytes) { buffer_bytes += std::min(bytes, UINT64_MAX - buffer_bytes); }

  internal::Plan plan;
  // For the user: which arrays are converted, and the like.
  std::vector<std::string> notes;
  // Of all buffers together. It stops at the type's largest value.
  uint64_t buffer_bytes = 0;
};

// The kernels that a job launches, each once: what to ask the compiler for.
std::vector<std::string> KernelNames(const v1::Kernels& kernels);

// The compiler's rejection, beginning with where the job names what it is about.
std::string LocateRejection(const internal::Compilation& compilation, const v1::Kernels& kernels);

// Types a job's values by the declarations in `module`, which has the kernels of KernelNames and
// a variable for each symbol. Pure. INVALID_ARGUMENT means that they do not fit, and its message is
// for the user.
absl::StatusOr<Binding> Bind(const v1::JobSpec& spec, const internal::Module& module);

// Refuses a plan that needs more descriptors than a worker can be sent.
absl::Status CheckFileCount(const internal::Plan& plan);

}  // namespace gpujob::bind
