#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/lib/digest_cache.h"
#include "common/blob_digest.h"

namespace gpujob::client {

// Bytes that can be read more than once, from any offset and any thread.
struct Source {
  // The bytes must outlive the source.
  static Source Of(std::string_view bytes);
  // The file is open only during a read, so there may be any number of these.
  static absl::StatusOr<Source> Of(const FileRange& file, const DigestCache& cache);

  std::string name;
  uint64_t size = 0;
  ChunkReader read;
  std::optional<DigestCache::State> state;
};

}  // namespace gpujob::client
