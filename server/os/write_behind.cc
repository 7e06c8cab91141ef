#include "server/os/write_behind.h"

#include <fcntl.h>

#include <atomic>
#include <mutex>

#include "common/thread_pool.h"

namespace gpujob::os {
namespace {

constexpr uint64_t kWriteBehindStep = uint64_t{4} << 20;
constexpr int kFollowers = 4;

ThreadPool& Followers() {
  static ThreadPool& threads = *new ThreadPool(kFollowers);
  return threads;
}

}  // namespace

// A follower that has waited for a thread may outlive the file.
struct WriteBehind::Progress {
  bool IsBehind() const { return handed_over + kWriteBehindStep <= written; }

  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> handed_over = 0;
  std::atomic<bool> followed = false;
  std::mutex using_file;
};

WriteBehind::WriteBehind(int fd) : fd_(fd), progress_(std::make_shared<Progress>()) {}

WriteBehind::~WriteBehind() {
  progress_->written = 0;
  const std::scoped_lock last_step(progress_->using_file);
}

void WriteBehind::Follow(uint64_t size) {
  progress_->written = size;
  if (!progress_->IsBehind() || progress_->followed.exchange(true)) return;
  Followers().Post([fd = fd_, progress = progress_] {
    const std::scoped_lock lock(progress->using_file);
    for (; progress->IsBehind(); progress->handed_over += kWriteBehindStep) {
      sync_file_range(fd, static_cast<off_t>(progress->handed_over), kWriteBehindStep,
                      SYNC_FILE_RANGE_WRITE);
    }
    progress->followed = false;
  });
}

}  // namespace gpujob::os
