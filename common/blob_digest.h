#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/digest.h"

namespace gpujob {

// As v1::Blob defines them. One core hashes more slowly than loopback or a fast disk moves bytes,
// and only a tree can be shared among several.
enum class DigestForm : uint8_t { kPlain, kTree };

inline constexpr uint64_t kLeafBytes = uint64_t{1} << 20;
inline constexpr uint64_t kLeastTreeBytes = uint64_t{16} << 20;

inline DigestForm FormForSize(uint64_t size, DigestForm if_large = DigestForm::kTree) {
  return size < kLeastTreeBytes ? DigestForm::kPlain : if_large;
}

DigestForm FormOf(std::string_view digest);

// Whether `text` has either form, which also makes it safe as a file name.
bool IsDigest(std::string_view text);

// Replaces `chunk` with `size` bytes from `offset` on. Thread-safe.
using ChunkReader = std::function<absl::Status(uint64_t offset, size_t size, std::string& chunk)>;

// Reads each byte once; for a tree on several threads, of which the caller's is one.
absl::StatusOr<std::string> BlobDigestOf(DigestForm form, uint64_t size, const ChunkReader& read);

// The same for an open file.
absl::StatusOr<std::string> BlobDigestOf(DigestForm form, uint64_t size, int fd);

// For bytes that come in order. A leaf that comes in one piece is hashed on another thread, while
// one of the few that the whole process shares is free.
class BlobHasher {
 public:
  explicit BlobHasher(DigestForm form) : form_(form) {}

  void Add(std::string_view bytes);

  // Ends the hasher's use.
  std::string Finish();

 private:
  bool HandOver(std::string_view leaf);
  void Collect(size_t leave);
  void EndLeaf();

  DigestForm form_;
  Hasher root_;
  // Leaves that are with other threads. They come before `leaf_`.
  std::deque<std::future<std::string>> away_;
  Hasher leaf_;
  uint64_t leaf_bytes_ = 0;
};

}  // namespace gpujob
