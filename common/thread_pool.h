#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpujob {

// Threads for what must not run on the event loop or in a gRPC handler: disk reads and writes,
// hashing. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool() { Drain(); }

  void Post(std::function<void()> task);

  // Finishes every task, including those that tasks post, and ends the threads. Call it before
  // destroying anything that tasks use.
  void Drain();

 private:
  void Serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;  // Guarded by mutex_.
  bool draining_ = false;                    // Guarded by mutex_.
  std::vector<std::jthread> threads_;
};

}  // namespace gpujob
