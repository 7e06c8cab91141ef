#include "common/platform.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace gpujob {

#ifdef __APPLE__

const char* const kOwnDescriptors = "/dev/fd";

timespec ModifyTime(const struct stat& file) { return file.st_mtimespec; }
timespec ChangeTime(const struct stat& file) { return file.st_ctimespec; }

#else

const char* const kOwnDescriptors = "/proc/self/fd";

timespec ModifyTime(const struct stat& file) { return file.st_mtim; }
timespec ChangeTime(const struct stat& file) { return file.st_ctim; }

#endif

std::filesystem::path OwnProgram() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

bool IsAProgramsOutput(const struct stat& pipe) {
  const std::string name = fmt::format("pipe:[{}]", pipe.st_ino);
  std::error_code error;
  for (std::filesystem::directory_iterator process("/proc", error), end; process != end;
       process.increment(error)) {
    if (std::filesystem::read_symlink(process->path() / "fd" / "1", error) == name) return true;
  }
  return false;
}

void TouchAhead([[maybe_unused]] char* start, [[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
  // A large page. Taking one at a time lets other threads map memory in between.
  constexpr size_t kStep = size_t{2} << 20;
  const size_t skipped = std::min(size, -reinterpret_cast<uintptr_t>(start) % kStep);
  start += skipped;
  size = (size - skipped) / kStep * kStep;
  madvise(start, size, MADV_HUGEPAGE);
  for (size_t at = 0; at < size; at += kStep) madvise(start + at, kStep, MADV_POPULATE_WRITE);
#endif
}

}  // namespace gpujob
