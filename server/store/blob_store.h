#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/blob_digest.h"
#include "common/file.h"
#include "gpujob/v1/content.pb.h"
#include "server/store/shelf.h"
#include "server/store/upload.h"

namespace gpujob::store {

// Each user's blobs, as files named by their digests. Thread-safe; every call may wait for the
// disk.
class BlobStore {
 public:
  static absl::StatusOr<std::unique_ptr<BlobStore>> Open(const std::filesystem::path& folder);

  // Read-only. NOT_FOUND unless the user has a blob of this digest and size.
  absl::StatusOr<UniqueFd> Read(std::string_view user, const v1::Blob& blob) const;

  // An empty file, open for reading and writing, that vanishes unless it is published.
  absl::StatusOr<UniqueFd> CreateDraft() const;

  // Makes a draft the user's blob, and promises it. Durable on return. Publishing the same bytes
  // again is harmless. The blob takes the place of as much of the `room` that was set aside for it.
  absl::StatusOr<v1::Blob> Publish(std::string_view user, UniqueFd draft, Claim& room,
                                   DigestForm if_large = DigestForm::kPlain);

  bool Has(std::string_view user, const v1::Blob& blob) const { return ShelfOf(user).Has(blob); }

  // How much of the blob unfinished uploads have left here.
  uint64_t ReceivedBytes(std::string_view user, const v1::Blob& blob) const;

  // Begins or resumes an upload at `offset`, which is at most ReceivedBytes. ABORTED while another
  // upload of the user's blob goes on. The upload must not outlive the store.
  absl::StatusOr<std::unique_ptr<Upload>> BeginUpload(std::string_view user, const v1::Blob& blob,
                                                      uint64_t offset);

  // These do not wait for the disk. A shelf lasts as long as the store.
  Shelf& ShelfOf(std::string_view user) const;
  std::vector<std::string> Users() const;
  uint64_t SetAsideByAll() const;

 private:
  explicit BlobStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::shared_ptr<Upload::Turn> TurnAt(const std::filesystem::path& part);

  std::filesystem::path folder_;
  mutable std::mutex mutex_;  // Guards the rest.
  mutable std::map<std::string, Shelf, std::less<>> shelves_;
  std::map<std::string, std::weak_ptr<Upload::Turn>> turns_;
};

}  // namespace gpujob::store
