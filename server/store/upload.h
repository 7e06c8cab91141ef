#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/blob_digest.h"
#include "common/file.h"
#include "server/os/write_behind.h"
#include "server/store/shelf.h"

namespace gpujob::store {

// A blob on its way in. What has arrived is kept when it is destroyed. For one thread at a time.
class Upload {
 public:
  // What the uploads of one blob share. One of them has the turn. A connection that broke without
  // a word leaves its upload open, so the turn can be taken from one that has fallen silent.
  struct Turn {
    std::mutex mutex;  // Held while the part is read or written.
    const Upload* holder = nullptr;
    std::chrono::steady_clock::time_point last_heard;
    // Doubles whenever one that lost the turn proves to be alive, or two slow uploads could take it
    // from each other forever.
    std::chrono::seconds patience{2};
  };

  Upload(Shelf& shelf, std::shared_ptr<Turn> turn, v1::Blob blob);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  // Takes the turn, or is ABORTED. `offset` is at most what has arrived.
  absl::Status Begin(uint64_t offset);

  // With the last byte, makes the blob durable and visible, and promises it. Bytes that do not
  // match the blob's digest or size are INVALID_ARGUMENT, and all that has arrived is dropped.
  absl::Status Append(std::string_view bytes);

  uint64_t received_bytes() const { return received_; }
  bool stored() const { return stored_; }

 private:
  absl::Status Resume(uint64_t offset);
  absl::Status Write(std::string_view bytes);
  absl::Status Complete();
  absl::Status Drop(std::string_view why);

  Shelf& shelf_;
  std::shared_ptr<Turn> turn_;
  v1::Blob blob_;
  Claim claim_;
  UniqueFd part_;  // Closed once the blob is stored or dropped.
  std::optional<os::WriteBehind> write_behind_;
  BlobHasher hasher_;
  uint64_t received_ = 0;
  bool had_turn_ = false;
  bool stored_ = false;
};

}  // namespace gpujob::store
