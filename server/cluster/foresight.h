#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "gpujob/internal/pass.pb.h"
#include "server/node/node.h"
#include "server/os/event_loop.h"

namespace gpujob::cluster {

// Remembers the passes that an agent has lately prepared without remark. Another of the same shape
// needs the same memory, so it can queue at once, and go to the agent in one round trip, not two.
class Foresight {
 public:
  // Equal for passes of kernels that differ only in their jobs and in what their arrays hold. Empty
  // for other work, to which a round trip is nothing.
  static std::string ShapeOf(internal::Pass pass);

  void Learn(const std::string& shape, const node::Prepared& prepared, os::Clock::time_point now);
  std::optional<node::MemoryNeed> Recall(const std::string& shape, os::Clock::time_point now);
  void Forget(const std::string& shape) { shapes_.erase(shape); }

 private:
  struct Memory {
    node::MemoryNeed need;
    os::Clock::time_point used;
  };

  std::unordered_map<std::string, Memory> shapes_;
};

}  // namespace gpujob::cluster
