#include "server/store/shelf.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/numbers.h"
#include "common/blob_digest.h"
#include "common/status.h"

namespace gpujob::store {

std::optional<BlobFile> BlobFile::At(const std::filesystem::path& path) {
  const std::string name = path.stem();
  const size_t dash = name.find('-');
  BlobFile file = {.partial = dash != std::string::npos};
  file.blob.set_digest(name.substr(0, dash));
  struct stat facts = {};
  if (!IsDigest(file.blob.digest()) || stat(path.c_str(), &facts) != 0) return std::nullopt;
  uint64_t size = facts.st_size;
  if (file.partial && !absl::SimpleAtoi(name.substr(dash + 1), &size)) return std::nullopt;
  file.blob.set_size(size);
  file.last_used = Time(std::chrono::seconds(facts.st_mtim.tv_sec) +
                        std::chrono::microseconds(facts.st_mtim.tv_nsec / 1000));
  return path.filename() == file.Name() ? std::optional(std::move(file)) : std::nullopt;
}

std::string BlobFile::Name() const {
  return partial ? fmt::format("{}-{}.part", blob.digest(), blob.size()) : blob.digest();
}

std::filesystem::path Shelf::PartPathOf(const v1::Blob& blob) const {
  return folder_ / BlobFile{.blob = blob, .partial = true}.Name();
}

bool Shelf::Has(const v1::Blob& blob) const {
  std::error_code error;
  return IsDigest(blob.digest()) && file_size(PathOf(blob), error) == blob.size() && !error;
}

bool Shelf::HasPart(const v1::Blob& blob) const {
  std::error_code ignored;
  return IsDigest(blob.digest()) && exists(PartPathOf(blob), ignored);
}

bool Shelf::Use(const v1::Blob& blob, const std::function<void()>& keep) {
  const std::scoped_lock lock(mutex_);
  if (!Has(blob)) return false;
  utimensat(AT_FDCWD, PathOf(blob).c_str(), nullptr, 0);
  keep();
  return true;
}

uint64_t Shelf::BytesOf(const v1::Blob& blob) const {
  return ChargeFor(blob.size()) * ((Has(blob) ? 1 : 0) + (HasPart(blob) ? 1 : 0));
}

absl::Status Shelf::Change(const v1::Blob& blob, const std::function<absl::Status()>& change) {
  const std::scoped_lock lock(mutex_);
  const uint64_t before = BytesOf(blob);
  absl::Status status = change();
  bytes_ = bytes_ - std::min<uint64_t>(before, bytes_) + BytesOf(blob);
  return status;
}

absl::Status Shelf::Survey(const std::function<void(BlobFile)>& visit) {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error); entry != end(entry);
       entry.increment(error)) {
    std::optional<BlobFile> file = BlobFile::At(entry->path());
    if (!file) continue;
    bytes += ChargeFor(file->blob.size());
    visit(*std::move(file));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return absl::InternalError(fmt::format("reading {}: {}", folder_.native(), error.message()));
  }
  bytes_ = bytes;
  measured_ = true;
  return absl::OkStatus();
}

absl::Status Shelf::Remove(const BlobFile& file, const std::function<bool()>& needed) {
  const std::filesystem::path path = folder_ / file.Name();
  // Freeing a large file takes long. While it is open, that is put off until after the lock.
  const absl::StatusOr<UniqueFd> open = OpenFile(path, O_RDONLY);
  return Change(file.blob, [&] {
    const std::optional<BlobFile> now = BlobFile::At(path);
    // In this order: a job lets go of its blobs only once the database says that it needs them.
    if (!now || now->last_used > file.last_used || account_->InUse(file.blob.digest()) ||
        needed()) {
      return absl::OkStatus();
    }
    return unlink(path.c_str()) == 0 ? absl::OkStatus() : ErrnoError(path.native());
  });
}

}  // namespace gpujob::store
