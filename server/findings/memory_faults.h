#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "gpujob/internal/fault.pb.h"
#include "gpujob/v1/finding.pb.h"

// Blames an address on one of a job's buffers, and words the faults that have an address.
namespace gpujob::findings {

// One of a job's buffers, as it lay on the device.
struct PlacedBuffer {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  // The bytes and the name of what the kernel's pointer points to.
  uint32_t stride = 1;
  std::string unit;
};

// Nothing unless the access is in or near one of the buffers.
std::optional<v1::Element> ElementOf(const internal::Fault::Access& access,
                                     std::span<const PlacedBuffer> buffers);

// "thread (232,0,0) of block (3,0,0)", or "a thread" if that is not known.
std::string WhoFaulted(const internal::Fault& fault);

// Explain's words for each of these kinds of fault.
v1::Finding InvalidAccess(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);
v1::Finding Misaligned(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);
v1::Finding Unwritten(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);
v1::Finding Tainted(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);
v1::Finding Uninitialized(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);
v1::Finding Leak(const internal::Fault& fault);

}  // namespace gpujob::findings
