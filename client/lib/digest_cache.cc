#include "client/lib/digest_cache.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "common/blob_digest.h"
#include "common/file.h"
#include "common/platform.h"

namespace gpujob::client {

std::optional<DigestCache::State> DigestCache::StateOf(const FileRange& file) const {
  constexpr off_t kLargeBytes = off_t{4} << 20;
  struct stat info = {};
  if (folder_.empty() || stat(file.path.c_str(), &info) != 0 || info.st_size < kLargeBytes ||
      std::chrono::system_clock::from_time_t(info.st_ctime) + settling_ >
          std::chrono::system_clock::now()) {
    return std::nullopt;
  }
  return State{
      folder_ / fmt::format("{}-{}", info.st_dev, info.st_ino),
      fmt::format("{} {}.{} {}.{} {} {}\n", info.st_size, ModifyTime(info).tv_sec,
                  ModifyTime(info).tv_nsec, ChangeTime(info).tv_sec, ChangeTime(info).tv_nsec,
                  file.offset, file.size.value_or(info.st_size - file.offset))};
}

std::optional<std::string> DigestCache::Find(const State& state) {
  const std::string record = ReadFile(state.record).value_or("");
  if (!record.starts_with(state.stamp)) return std::nullopt;
  std::string digest = record.substr(state.stamp.size());
  if (!IsDigest(digest)) return std::nullopt;
  return digest;
}

void DigestCache::Keep(const State& state, const std::string& digest) {
  std::error_code ignored;
  std::filesystem::create_directories(state.record.parent_path(), ignored);
  WriteFile(state.record, state.stamp + digest).IgnoreError();
}

}  // namespace gpujob::client
