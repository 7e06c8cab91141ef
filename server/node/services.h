#pragma once

#include <memory>
#include <utility>

#include "common/thread_pool.h"
#include "server/os/event_loop.h"
#include "server/store/storage.h"

namespace gpujob::node {

// What the parts of a node borrow from the daemon.
struct Services {
  // Runs `work` on a thread that may wait, and then gives its result to `then` on the loop.
  template <typename Work, typename Then>
  void OffLoop(Work work, Then then) const {
    pool.Post([&loop = loop, work = std::move(work), then = std::move(then)]() mutable {
      auto result = std::make_shared<decltype(work())>(work());
      loop.Post([result, then = std::move(then)]() mutable { then(std::move(*result)); });
    });
  }

  os::EventLoop& loop;
  ThreadPool& pool;
  store::Storage& storage;
};

}  // namespace gpujob::node
