#include "server/store/blob_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "common/status.h"
#include "server/os/write_behind.h"
#include "server/store/disk.h"

namespace gpujob::store {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDraftFolder = "drafts";
constexpr std::string_view kUserPrefix = "user-";

// Distinct for distinct users, and a single harmless part of a path whatever the name holds.
std::string FolderNameOf(std::string_view user) {
  std::string name(kUserPrefix);
  for (const char c : user) {
    const bool plain = absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
    name += plain ? std::string(1, c) : fmt::format("%{:02x}", static_cast<unsigned char>(c));
  }
  return name;
}

std::optional<std::string> UserOf(const std::string& folder_name) {
  std::string user;
  for (size_t i = kUserPrefix.size(); i < folder_name.size(); ++i) {
    const bool escaped = folder_name[i] == '%';
    user +=
        escaped ? absl::HexStringToBytes(folder_name.substr(i + 1, 2)) : folder_name.substr(i, 1);
    if (escaped) i += 2;
  }
  return FolderNameOf(user) == folder_name ? std::optional(user) : std::nullopt;
}

struct NamedFile {
  UniqueFd fd;
  std::string path;
};

absl::StatusOr<NamedFile> CreateNamedFile(const fs::path& folder) {
  std::string path = folder / "XXXXXX";
  UniqueFd fd(mkostemp(path.data(), O_CLOEXEC));
  if (!fd) return ErrnoError(fmt::format("creating a file in {}", folder.native()));
  return NamedFile{.fd = std::move(fd), .path = std::move(path)};
}

absl::Status CopyOnto(Shelf& shelf, const v1::Blob& blob, int draft, const fs::path& drafts) {
  GPUJOB_ASSIGN_OR_RETURN(const NamedFile copy, CreateNamedFile(drafts));
  absl::Status status = ForEachChunk(
      draft, blob.size(), [&](std::string_view chunk) { return WriteAll(copy.fd.get(), chunk); });
  if (status.ok()) status = Sync(copy.fd.get());
  if (status.ok()) {
    status = shelf.Change(
        blob, [&] { return RenameDurably(copy.fd.get(), copy.path, shelf.PathOf(blob)); });
  }
  if (!status.ok()) unlink(copy.path.c_str());
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<BlobStore>> BlobStore::Open(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder / kDraftFolder, ignored);  // What a crash left half copied.
  GPUJOB_RETURN_IF_ERROR(CreatePrivateFolder(folder / kDraftFolder));
  std::unique_ptr<BlobStore> store(new BlobStore(folder));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (const auto user = UserOf(entry.path().filename())) store->ShelfOf(*user);
  }
  return store;
}

Shelf& BlobStore::ShelfOf(std::string_view user) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = shelves_.find(user); found != shelves_.end()) return found->second;
  return shelves_.try_emplace(std::string(user), folder_ / FolderNameOf(user)).first->second;
}

std::vector<std::string> BlobStore::Users() const {
  const std::scoped_lock lock(mutex_);
  const auto users = std::views::keys(shelves_);
  return {users.begin(), users.end()};
}

uint64_t BlobStore::SetAsideByAll() const {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [user, shelf] : shelves_) bytes += shelf.account()->set_aside();
  return bytes;
}

uint64_t BlobStore::ReceivedBytes(std::string_view user, const v1::Blob& blob) const {
  if (!IsDigest(blob.digest())) return 0;
  std::error_code error;
  const uint64_t size = fs::file_size(ShelfOf(user).PartPathOf(blob), error);
  return error ? 0 : size;
}

absl::StatusOr<UniqueFd> BlobStore::Read(std::string_view user, const v1::Blob& blob) const {
  if (!Has(user, blob)) {
    return absl::NotFoundError(
        fmt::format("the server has no blob {:.69} of {} bytes; it may have expired", blob.digest(),
                    blob.size()));
  }
  return OpenFile(ShelfOf(user).PathOf(blob), O_RDONLY);
}

absl::StatusOr<UniqueFd> BlobStore::CreateDraft() const {
  const fs::path drafts = folder_ / kDraftFolder;
  if (auto draft = OpenFile(drafts, O_TMPFILE | O_RDWR); draft.ok()) return draft;
  // NFS has no O_TMPFILE. Publish copies a draft that was made this way.
  GPUJOB_ASSIGN_OR_RETURN(NamedFile draft, CreateNamedFile(drafts));
  unlink(draft.path.c_str());
  return std::move(draft.fd);
}

absl::StatusOr<v1::Blob> BlobStore::Publish(std::string_view user, UniqueFd draft, Claim& room,
                                            DigestForm if_large) {
  GPUJOB_ASSIGN_OR_RETURN(const uint64_t size, FileSize(draft.get()));
  os::WriteBehind write_behind(draft.get());
  write_behind.Follow(size);
  v1::Blob blob;
  GPUJOB_ASSIGN_OR_RETURN(*blob.mutable_digest(),
                          BlobDigestOf(FormForSize(size, if_large), size, draft.get()));
  blob.set_size(size);

  Shelf& shelf = ShelfOf(user);
  const fs::path path = shelf.PathOf(blob);
  const auto promise = [&] {
    shelf.account()->Promise(blob);
    room.Spend(ChargeFor(size));
  };
  if (!shelf.Use(blob, promise)) {
    GPUJOB_RETURN_IF_ERROR(CreatePrivateFolder(path.parent_path()));
    GPUJOB_RETURN_IF_ERROR(Sync(draft.get()));
    promise();
    const absl::Status linked = shelf.Change(blob, [&] {
      const std::string open_file = fmt::format("/proc/self/fd/{}", draft.get());
      const int result =
          linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW);
      return result == 0 ? absl::OkStatus() : ErrnoError("linking");
    });
    if (!linked.ok())
      GPUJOB_RETURN_IF_ERROR(CopyOnto(shelf, blob, draft.get(), folder_ / kDraftFolder));
  }
  GPUJOB_RETURN_IF_ERROR(Sync(path.parent_path()));
  return blob;
}

absl::StatusOr<std::unique_ptr<Upload>> BlobStore::BeginUpload(std::string_view user,
                                                               const v1::Blob& blob,
                                                               uint64_t offset) {
  if (!IsDigest(blob.digest())) return absl::InvalidArgumentError("the digest is malformed");
  Shelf& shelf = ShelfOf(user);
  auto upload = std::make_unique<Upload>(shelf, TurnAt(shelf.PartPathOf(blob)), blob);
  GPUJOB_RETURN_IF_ERROR(upload->Begin(offset));
  return upload;
}

std::shared_ptr<Upload::Turn> BlobStore::TurnAt(const fs::path& part) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(turns_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Upload::Turn> turn = turns_[part].lock();
  if (!turn) turns_[part] = turn = std::make_shared<Upload::Turn>();
  return turn;
}

}  // namespace gpujob::store
