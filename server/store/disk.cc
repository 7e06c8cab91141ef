#include "server/store/disk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

#include "common/file.h"
#include "common/status.h"

namespace gpujob::store {

absl::Status CreatePrivateFolder(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::is_directory(folder, ignored)) return absl::OkStatus();
  if (std::filesystem::exists(folder, ignored)) {
    return absl::FailedPreconditionError(fmt::format("{} is not a folder", folder.native()));
  }
  const std::filesystem::path parent = folder.has_parent_path() ? folder.parent_path() : ".";
  if (parent != folder) GPUJOB_RETURN_IF_ERROR(CreatePrivateFolder(parent));
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    return ErrnoError(fmt::format("creating {}", folder.native()));
  }
  Sync(parent).IgnoreError();  // A folder may be writable without being readable.
  return absl::OkStatus();
}

absl::Status Sync(int fd) {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  return fdatasync(fd) == 0 || errno == EINVAL ? absl::OkStatus() : ErrnoError("writing to disk");
}

absl::Status Sync(const std::filesystem::path& path) {
  GPUJOB_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY));
  return Annotate(Sync(file.get()), path.native());
}

absl::Status RenameDurably(int fd, const std::filesystem::path& from,
                           const std::filesystem::path& to) {
  GPUJOB_RETURN_IF_ERROR(Sync(fd));
  if (std::rename(from.c_str(), to.c_str()) != 0) return ErrnoError(to.native());
  return Sync(to.parent_path());
}

absl::Status ForEachChunk(int fd, uint64_t size,
                          const std::function<absl::Status(std::string_view)>& take) {
  constexpr uint64_t kChunkBytes = uint64_t{1} << 20;
  std::string chunk;
  for (uint64_t offset = 0; offset < size; offset += chunk.size()) {
    chunk.resize(std::min(kChunkBytes, size - offset));
    GPUJOB_RETURN_IF_ERROR(ReadAt(fd, offset, chunk));
    GPUJOB_RETURN_IF_ERROR(take(chunk));
  }
  return absl::OkStatus();
}

absl::Status WriteDurably(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = path.native() + ".new";
  GPUJOB_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
  GPUJOB_RETURN_IF_ERROR(Annotate(WriteAll(file.get(), bytes), draft.native()));
  return RenameDurably(file.get(), draft, path);
}

}  // namespace gpujob::store
