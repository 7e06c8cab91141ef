#pragma once

#include "gpujob/v1/job.pb.h"

namespace gpujob {

// Whether the host's own processor and memory stand in for the device. Its times then say nothing
// about a GPU's.
inline bool IsEmulated(const v1::Device& device) {
  return device.kind() == v1::Device::CPU || device.vulkan().software();
}

inline bool IsEmulated(const v1::Job& job) { return IsEmulated(job.device()); }

}  // namespace gpujob
