#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "server/cluster/errand.h"

namespace gpujob::cluster {

// One connection to the head.
struct Line {
  std::shared_ptr<Link> link;
  std::shared_ptr<Courier> courier;
};

// Serves a node to the head, and connects again whenever it loses that. The passes that it had then
// are stopped. It belongs to the event loop.
class Agent {
 public:
  struct Options {
    // It does not block. A failure shows as the link's end.
    std::function<Line()> dial;
    // Runs once, when the node has no pass any more.
    std::function<void(const absl::Status&)> ended;
    // Optional. For each time that the head takes the node.
    std::function<void(const std::string& name)> welcomed;
    // It ends after so long without a head.
    std::optional<os::Clock::duration> patience;
    Wire::Pulse pulse = kAgentPulse;
  };

  Agent(const node::Services& services, node::Node& node, Options options);

  // Asking again changes nothing.
  void Stop() { End(absl::OkStatus()); }

 private:
  void Dial();
  bool Hear(std::string_view bytes);
  void TellStatus();
  void OnClosed(const absl::Status& why);
  void HangUp();
  void End(const absl::Status& outcome);

  node::Services services_;
  node::Node& node_;
  Options options_;
  ThreadPool transfers_{4};
  DeviceStates states_;
  std::shared_ptr<Wire> wire_;
  std::shared_ptr<Courier> courier_;
  std::unordered_map<uint64_t, std::shared_ptr<Errand>> errands_;
  // Since when there has been no head, and the last reason that was logged.
  std::optional<os::Clock::time_point> alone_since_ = os::Clock::now();
  std::string trouble_;
  os::EventLoop::Handle redial_;
  absl::Status outcome_;
  // Null once it is ending.
  std::shared_ptr<const void> at_work_;
};

}  // namespace gpujob::cluster
