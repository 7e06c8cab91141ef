#include "server/store/upload.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "common/status.h"
#include "server/store/disk.h"

namespace gpujob::store {
namespace {

using std::chrono::steady_clock;

absl::Status NotOurTurn() {
  return absl::AbortedError("another call is uploading the same blob; try again after it");
}

}  // namespace

Upload::Upload(Shelf& shelf, std::shared_ptr<Turn> turn, v1::Blob blob)
    : shelf_(shelf),
      turn_(std::move(turn)),
      blob_(std::move(blob)),
      claim_(shelf.account()),
      hasher_(FormOf(blob_.digest())) {}

Upload::~Upload() {
  if (!had_turn_) return;
  const std::scoped_lock lock(turn_->mutex);
  if (turn_->holder == this) turn_->holder = nullptr;
}

absl::Status Upload::Begin(uint64_t offset) {
  stored_ = shelf_.Use(blob_, [this] { shelf_.account()->Promise(blob_); });
  if (stored_) {
    received_ = blob_.size();
    return absl::OkStatus();
  }
  const std::unique_lock lock(turn_->mutex, std::try_to_lock);
  if (!lock) return NotOurTurn();
  if (turn_->holder != nullptr && steady_clock::now() - turn_->last_heard < turn_->patience) {
    return NotOurTurn();
  }
  turn_->holder = this;
  had_turn_ = true;
  absl::Status status = Resume(offset);
  turn_->last_heard = steady_clock::now();
  return status;
}

absl::Status Upload::Resume(uint64_t offset) {
  const std::filesystem::path path = shelf_.PartPathOf(blob_);
  GPUJOB_RETURN_IF_ERROR(CreatePrivateFolder(path.parent_path()));
  GPUJOB_RETURN_IF_ERROR(shelf_.Change(blob_, [&]() -> absl::Status {
    claim_.Hold(blob_);
    GPUJOB_ASSIGN_OR_RETURN(part_, OpenFile(path, O_RDWR | O_CREAT));
    return absl::OkStatus();
  }));
  GPUJOB_ASSIGN_OR_RETURN(const uint64_t size, FileSize(part_.get()));
  if (offset > size) {
    return absl::InvalidArgumentError(
        fmt::format("the upload begins at byte {}, but only {} have arrived", offset, size));
  }
  if (ftruncate(part_.get(), static_cast<off_t>(offset)) != 0) return ErrnoError("resuming");
  received_ = offset;
  write_behind_.emplace(part_.get());
  return ForEachChunk(part_.get(), offset, [this](std::string_view chunk) {
    hasher_.Add(chunk);
    return absl::OkStatus();
  });
}

absl::Status Upload::Append(std::string_view bytes) {
  if (stored_) return absl::OkStatus();
  if (!part_) return absl::FailedPreconditionError("the upload was dropped");
  const std::scoped_lock lock(turn_->mutex);
  if (turn_->holder != this) {
    turn_->patience *= 2;
    return NotOurTurn();
  }
  absl::Status status = Write(bytes);
  turn_->last_heard = steady_clock::now();
  return status;
}

absl::Status Upload::Write(std::string_view bytes) {
  if (bytes.size() > blob_.size() - received_) {
    return Drop(fmt::format("more than its {} bytes arrived", blob_.size()));
  }
  GPUJOB_RETURN_IF_ERROR(WriteAt(part_.get(), received_, bytes));
  hasher_.Add(bytes);
  received_ += bytes.size();
  write_behind_->Follow(received_);
  return received_ == blob_.size() ? Complete() : absl::OkStatus();
}

absl::Status Upload::Complete() {
  if (const std::string digest = hasher_.Finish(); digest != blob_.digest()) {
    return Drop(fmt::format("its bytes have the digest {}; did the file change?", digest));
  }
  write_behind_.reset();
  const UniqueFd part = std::move(part_);
  const std::filesystem::path path = shelf_.PathOf(blob_);
  GPUJOB_RETURN_IF_ERROR(Sync(part.get()));
  GPUJOB_RETURN_IF_ERROR(shelf_.Change(blob_, [&] {
    const bool renamed = std::rename(shelf_.PartPathOf(blob_).c_str(), path.c_str()) == 0;
    return renamed ? absl::OkStatus() : ErrnoError(path.native());
  }));
  GPUJOB_RETURN_IF_ERROR(Sync(path.parent_path()));
  shelf_.account()->Promise(blob_);
  stored_ = true;
  return absl::OkStatus();
}

absl::Status Upload::Drop(std::string_view why) {
  write_behind_.reset();
  const UniqueFd part = std::move(part_);
  received_ = 0;
  return shelf_.Change(blob_, [&] {
    unlink(shelf_.PartPathOf(blob_).c_str());
    return absl::InvalidArgumentError(fmt::format("blob {} was dropped: {}", blob_.digest(), why));
  });
}

}  // namespace gpujob::store
