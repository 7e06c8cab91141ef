#include "server/os/write_behind.h"

#include <fcntl.h>

#include <chrono>

namespace gpujob::os {
namespace {

constexpr uint64_t kWriteBehindStep = uint64_t{4} << 20;

}  // namespace

void WriteBehind::Follow(uint64_t size) {
  written_ = size;
  const bool busy = follower_.valid() &&
                    follower_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
  if (busy || !IsBehind()) return;
  follower_ = std::async([this] {
    for (; IsBehind(); handed_over_ += kWriteBehindStep) {
      sync_file_range(fd_, static_cast<off_t>(handed_over_), kWriteBehindStep,
                      SYNC_FILE_RANGE_WRITE);
    }
  });
}

bool WriteBehind::IsBehind() const { return handed_over_ + kWriteBehindStep <= written_; }

}  // namespace gpujob::os
