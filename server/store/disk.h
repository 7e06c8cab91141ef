#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "absl/status/status.h"

// Steps with large files, and those that make a change survive a loss of power.
namespace gpujob::store {

// Creates the folder, private to its owner, and its parents. One that exists is left as it is.
absl::Status CreatePrivateFolder(const std::filesystem::path& folder);

// Waits until the file's contents, or the folder's entries, are on the disk.
absl::Status Sync(int fd);
absl::Status Sync(const std::filesystem::path& path);

// Gives the file that is open as `fd` and named `from` the name `to`, contents first.
absl::Status RenameDurably(int fd, const std::filesystem::path& from,
                           const std::filesystem::path& to);

// Creates or replaces the file, all at once.
absl::Status WriteDurably(const std::filesystem::path& path, std::string_view bytes);

// Reads the first `size` bytes of the file.
absl::Status ForEachChunk(int fd, uint64_t size,
                          const std::function<absl::Status(std::string_view)>& take);

}  // namespace gpujob::store
