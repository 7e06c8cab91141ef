#pragma once

#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "common/thread_pool.h"
#include "server/node/node.h"
#include "server/os/event_loop.h"

namespace gpujob::jobs {

// Runs `read` on the pool, and `done` back on the loop.
template <typename T>
void FromDisk(os::EventLoop& loop, ThreadPool& pool, std::function<absl::StatusOr<T>()> read,
              node::Done<T> done) {
  pool.Post([&loop, read = std::move(read), done = std::move(done)]() mutable {
    loop.Post([done = std::move(done), result = read()]() mutable { done(std::move(result)); });
  });
}

}  // namespace gpujob::jobs
