#pragma once

#include <atomic>
#include <cstdint>
#include <future>

namespace gpujob::os {

// Hands a file to the disk while it is still being written from its start on, so that a later sync
// finds little left to do. That can block, so it happens on a thread that lasts only while there is
// work. It promises nothing. For one thread at a time.
class WriteBehind {
 public:
  // The file must stay open for as long as this exists.
  explicit WriteBehind(int fd) : fd_(fd) {}
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;
  // Waits for no more than the step that is under way.
  ~WriteBehind() { written_ = 0; }

  // The first `size` bytes have been written.
  void Follow(uint64_t size);

 private:
  bool IsBehind() const;

  const int fd_;
  std::atomic<uint64_t> written_ = 0;
  uint64_t handed_over_ = 0;  // The follower's, while there is one.
  std::future<void> follower_;
};

}  // namespace gpujob::os
