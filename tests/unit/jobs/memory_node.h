#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "server/node/node.h"
#include "server/os/event_loop.h"

namespace gpujob {

// "cuda:N" for each model, with 1000 bytes and two slots each, and then "cpu".
v1::NodeInfo NodeWith(const std::vector<std::string>& models);

// A job for a MemoryNode, whose source is one of these:
//   "echo"           succeeds, with each of the job's buffers as an output
//   "print TEXT"     prints and succeeds
//   "spin TEXT"      prints, and runs until it is stopped; a second attempt succeeds
//   "spin hot"       likewise, after two readings of its GPU, at 300 and 200 W
//   "spin and flood" likewise, with 5 MiB of output
//   "slow store"     has finished, but answers only after it is asked to stop
//   "slow compile"   compiles until it is stopped
//   "converse"       answers each of the debugger's commands with "did COMMAND", until "quit"
//   "race"           shows a race twice under racecheck, and then gives it with a count of 7
//   "race and spin"  shows it, and runs until it is stopped
//   "... without initcheck"  finds that tool unavailable
//   "syntax error", "bad argument", "time out", "crash"
v1::JobSpec SpecOf(const std::string& source);

// "converse", under an interactive debugger.
v1::JobSpec InteractiveSpec();

// A Node with one GPU, no workers and no compiler.
class MemoryNode final : public node::Node {
 public:
  explicit MemoryNode(os::EventLoop& loop, v1::NodeInfo info = NodeWith({"H100"}))
      : loop_(loop), info_(std::move(info)) {}

  const v1::NodeInfo& Describe() const override { return info_; }
  node::Vitals TakeVitals() const override { return vitals_; }
  void WatchDevices(node::DeviceWatcher watcher) override {
    watcher_ = std::move(watcher);
    for (const v1::Device& device : info_.devices()) watcher_(device.id(), {});
  }
  void Prepare(internal::Pass pass, node::PassIo& io, std::stop_token stop,
               node::Done<node::Prepared> done) override;

  void SetState(const std::string& device_id, const node::DeviceState& state) {
    watcher_(device_id, state);
  }
  node::Vitals& vitals() { return vitals_; }
  // The device goes out of service when it is next given a pass.
  void Break(const std::string& device_id) { broken_.insert(device_id); }
  // From now on, every source compiles until it is stopped.
  void StallCompilers() { compilers_stalled_ = true; }
  void SetPassBytes(uint64_t bytes) { pass_bytes_ = bytes; }

  const std::vector<internal::Pass>& executed() const { return executed_; }

 private:
  class Script;
  using StopCallback = std::stop_callback<std::function<void()>>;

  template <typename T>
  void AwaitStop(const std::stop_token& stop, node::Done<T> done);

  os::EventLoop& loop_;
  v1::NodeInfo info_;
  node::Vitals vitals_;
  node::DeviceWatcher watcher_;
  std::set<std::string> broken_;
  bool compilers_stalled_ = false;
  uint64_t pass_bytes_ = 100;
  std::vector<internal::Pass> executed_;
  std::vector<std::unique_ptr<StopCallback>> awaiting_stop_;
};

}  // namespace gpujob
