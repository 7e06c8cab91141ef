#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/thread_pool.h"
#include "server/node/node.h"
#include "server/node/node_options.h"
#include "server/os/event_loop.h"
#include "server/store/storage.h"

namespace gpujob::node {

// This machine as a Node. Finds its devices and tools, which blocks for up to a few seconds, and
// starts spare workers.
//
// Call it on the thread that will run `loop`, before the loop runs; workers die with that thread.
// To stop: end every pass, stop the loop, drain `pool`, then destroy the node, which kills its
// workers and waits for them.
absl::StatusOr<std::unique_ptr<Node>> StartLocalNode(const NodeOptions& options,
                                                     os::EventLoop& loop, ThreadPool& pool,
                                                     store::Storage& storage);

}  // namespace gpujob::node
