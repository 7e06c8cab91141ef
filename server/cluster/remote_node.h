#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_map>

#include "server/cluster/foresight.h"
#include "server/cluster/grants.h"
#include "server/cluster/protocol.h"
#include "server/node/services.h"

namespace gpujob::cluster {

// An agent as a Node, for one connection. Its device ids begin with its name and a slash.
class RemoteNode final : public node::Node, public std::enable_shared_from_this<RemoteNode> {
 public:
  struct Identity {
    std::string account;
    std::string name;
  };

  // The node has those of the agent's devices that are `wanted`.
  RemoteNode(const node::Services& services, Grants& grants, std::shared_ptr<Wire> wire,
             Identity identity, internal::NodeStatus first,
             const std::function<bool(const v1::Device&)>& wanted);

  const v1::NodeInfo& Describe() const override { return info_; }
  node::Vitals TakeVitals() const override { return VitalsIn(status_, prefix_); }
  void WatchDevices(node::DeviceWatcher watcher) override;
  void Prepare(internal::Pass pass, node::PassIo& io, std::stop_token stop,
               node::Done<node::Prepared> done) override;

  void Hear(internal::FromAgent message);
  void SetClosing(os::Clock::time_point closing);

  // Answers all that it has in hand as Lost. It has been taken off the roll.
  void Fail(const std::string& how);

 private:
  class Remote;

  // A `prepare` or an `execute` that has not been answered.
  struct Call {
    node::PassIo& io;
    std::function<void(absl::StatusOr<internal::FromAgent>)> answer;
    std::unique_ptr<std::stop_callback<std::function<void()>>> on_stop;
  };

  void Ask(const internal::ToAgent& order, const std::stop_token& stop, Call call);
  void Answer(uint64_t pass, absl::StatusOr<internal::FromAgent> answer);
  void Relay(const internal::FromAgent& message, node::PassIo& io);
  void Forget(uint64_t pass);
  void Update(internal::NodeStatus status);
  void TellStates(bool even_if_unchanged);

  node::Services services_;
  Grants& grants_;
  std::shared_ptr<Wire> wire_;  // Null once it is lost.
  std::string account_;
  std::string prefix_;
  v1::NodeInfo info_;
  internal::NodeStatus status_;
  std::optional<os::Clock::time_point> closing_;
  DeviceStates told_;
  Foresight foresight_;
  node::DeviceWatcher watcher_;
  std::unordered_map<uint64_t, Call> calls_;
};

}  // namespace gpujob::cluster
