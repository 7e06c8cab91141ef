#include "common/blob_digest.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "common/file.h"
#include "common/status.h"
#include "common/thread_pool.h"

namespace gpujob {
namespace {

constexpr std::string_view kTreePrefix = "tree_";
constexpr size_t kDigestDigits = 64;
constexpr unsigned kMostHashers = 8;

unsigned HashingThreads() {
  static const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostHashers);
  return threads;
}

// Threads that hash leaves for every stream of the process, and a buffer for each. So however many
// streams there are, both are bounded, and the memory has been touched before. Thread-safe.
class LeafHashers {
 public:
  static LeafHashers& Shared() {
    static LeafHashers& hashers = *new LeafHashers(HashingThreads() - 1);
    return hashers;
  }

  // Nothing if all are busy.
  std::optional<std::future<std::string>> TryToHash(std::string_view leaf) {
    std::optional<std::string> buffer = TakeBuffer();
    if (!buffer) return std::nullopt;
    buffer->assign(leaf);
    const auto task = std::make_shared<std::packaged_task<std::string()>>(
        [this, copy = *std::move(buffer)]() mutable {
          std::string digest = DigestOf(copy);
          const std::scoped_lock lock(mutex_);
          free_.push_back(std::move(copy));
          return digest;
        });
    std::future<std::string> digest = task->get_future();
    threads_.Post([task] { (*task)(); });
    return digest;
  }

 private:
  explicit LeafHashers(unsigned count) : free_(count), threads_(static_cast<int>(count)) {}

  std::optional<std::string> TakeBuffer() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) return std::nullopt;
    std::string buffer = std::move(free_.back());
    free_.pop_back();
    return buffer;
  }

  std::mutex mutex_;
  std::vector<std::string> free_;  // Guarded by mutex_.
  ThreadPool threads_;
};

absl::StatusOr<std::string> PlainDigestOf(uint64_t size, const ChunkReader& read) {
  Hasher hasher;
  std::string chunk;
  for (uint64_t offset = 0; offset < size; offset += kLeafBytes) {
    GPUJOB_RETURN_IF_ERROR(read(offset, std::min(kLeafBytes, size - offset), chunk));
    hasher.Add(chunk);
  }
  return hasher.Finish();
}

absl::StatusOr<std::string> TreeDigestOf(uint64_t size, const ChunkReader& read) {
  const uint64_t count = (size + kLeafBytes - 1) / kLeafBytes;
  std::string leaves(count * kDigestDigits, '\0');
  std::atomic<uint64_t> next = 0;
  const auto hash_some = [&, digits = leaves.data()] {
    absl::Status status;
    std::string chunk;
    for (uint64_t leaf = next++; leaf < count; leaf = next++) {
      const uint64_t offset = leaf * kLeafBytes;
      status = read(offset, std::min(kLeafBytes, size - offset), chunk);
      if (status.ok()) {
        DigestOf(chunk).copy(digits + (leaf * kDigestDigits), kDigestDigits);
      } else {
        next = count;
      }
    }
    return status;
  };
  std::vector<std::future<absl::Status>> helpers(HashingThreads() - 1);
  for (auto& helper : helpers) helper = std::async(hash_some);
  absl::Status status = hash_some();
  for (auto& helper : helpers) status.Update(helper.get());
  GPUJOB_RETURN_IF_ERROR(status);
  return std::string(kTreePrefix) + DigestOf(leaves);
}

}  // namespace

DigestForm FormOf(std::string_view digest) {
  return digest.starts_with(kTreePrefix) ? DigestForm::kTree : DigestForm::kPlain;
}

bool IsDigest(std::string_view text) {
  if (FormOf(text) == DigestForm::kTree) text.remove_prefix(kTreePrefix.size());
  return text.size() == kDigestDigits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

absl::StatusOr<std::string> BlobDigestOf(DigestForm form, uint64_t size, const ChunkReader& read) {
  return form == DigestForm::kTree ? TreeDigestOf(size, read) : PlainDigestOf(size, read);
}

absl::StatusOr<std::string> BlobDigestOf(DigestForm form, uint64_t size, int fd) {
  return BlobDigestOf(form, size, [fd](uint64_t offset, size_t bytes, std::string& chunk) {
    chunk.resize(bytes);
    return ReadAt(fd, offset, chunk);
  });
}

void BlobHasher::Add(std::string_view bytes) {
  if (form_ == DigestForm::kPlain) return root_.Add(bytes);
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kLeafBytes - leaf_bytes_);
    bytes.remove_prefix(piece.size());
    if (piece.size() == kLeafBytes && HandOver(piece)) continue;
    leaf_.Add(piece);
    leaf_bytes_ += piece.size();
    if (leaf_bytes_ == kLeafBytes) EndLeaf();
  }
}

std::string BlobHasher::Finish() {
  if (form_ == DigestForm::kPlain) return root_.Finish();
  if (leaf_bytes_ > 0) EndLeaf();
  Collect(0);
  return std::string(kTreePrefix) + root_.Finish();
}

bool BlobHasher::HandOver(std::string_view leaf) {
  Collect(HashingThreads() - 1);
  std::optional<std::future<std::string>> digest = LeafHashers::Shared().TryToHash(leaf);
  if (!digest) return false;
  away_.push_back(*std::move(digest));
  return true;
}

void BlobHasher::Collect(size_t leave) {
  for (; away_.size() > leave; away_.pop_front()) root_.Add(away_.front().get());
}

void BlobHasher::EndLeaf() {
  Collect(0);
  root_.Add(std::exchange(leaf_, {}).Finish());
  leaf_bytes_ = 0;
}

}  // namespace gpujob
