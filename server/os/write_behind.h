#pragma once

#include <cstdint>
#include <memory>

namespace gpujob::os {

// Hands a file to the disk while it is still being written from its start on, so that a later sync
// finds little left to do. That can block, so it happens on a few threads that the whole process
// shares. It promises nothing. For one thread at a time.
class WriteBehind {
 public:
  // The file must stay open for as long as this exists.
  explicit WriteBehind(int fd);
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;
  // Waits for no more than the step that is under way.
  ~WriteBehind();

  // The first `size` bytes have been written.
  void Follow(uint64_t size);

 private:
  struct Progress;

  int fd_;
  std::shared_ptr<Progress> progress_;
};

}  // namespace gpujob::os
