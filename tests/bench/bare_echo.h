#pragma once

#include <cstdint>

#include "absl/status/status.h"

namespace gpujob::bench {

inline constexpr uint64_t kEchoChunkBytes = uint64_t{1} << 20;

// What gRPC alone costs. Submit answers with its first argument. Upload puts bytes at their offset
// in one buffer, and Download gives those from its offset up to its blob's size. Prints its
// address, and serves until standard input closes.
absl::Status ServeEcho(uint64_t buffer_bytes);

}  // namespace gpujob::bench
