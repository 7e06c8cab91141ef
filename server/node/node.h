#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "gpujob/internal/pass.pb.h"
#include "gpujob/v1/job.pb.h"
#include "gpujob/v1/node_service.pb.h"
#include "server/node/vitals.h"

// What the life cycle of a job needs from a machine that runs passes.
//
// Everything here happens on the event loop and never blocks. Each `done` runs exactly once,
// perhaps before the call that took it returns. It gets CANCELLED promptly after a stop request,
// which must also be made on the loop, unless only the storing of a result is left. Any other error
// is a failure of the service. What is wrong
// with the user's code or request is never an error: it is in the PassResult.
namespace gpujob::node {

template <typename T>
using Done = std::function<void(absl::StatusOr<T>)>;

// The error of all that a node had in hand when it left.
inline constexpr const char* kLostPayload = "gpujob.lost";

inline absl::Status Lost(const std::string& how) {
  absl::Status status = absl::UnavailableError(how);
  status.SetPayload(kLostPayload, {});
  return status;
}

inline bool IsLost(const absl::Status& status) {
  return status.GetPayload(kLostPayload).has_value();
}

enum class Stream : uint8_t { kOut, kErr };

// Takes what a pass reports on its way. It must live until `done`, and is not called after that.
class PassIo {
 public:
  virtual ~PassIo() = default;
  virtual void OnPhase(v1::Phase phase) = 0;
  // Valid UTF-8, and in all no more for one stream than the node's limit on output.
  virtual void OnPrinted(Stream stream, std::string_view text) = 0;
  // As soon as it is found. The pass's result has it again, with its final count.
  virtual void OnFinding(const v1::Finding& finding) = 0;
  // Each second while it executes on a GPU, but not at the very start.
  virtual void OnGpuReading(const v1::GpuReading& reading) = 0;

  virtual void OnDebugger(const v1::DebuggerOutput& output) = 0;
  // From now until `done`, `take` gets the user's input, beginning with any that has waited.
  virtual void ListenForInput(std::function<void(const v1::DebuggerInput&)> take) = 0;
};

// The device memory to admit a pass by; at most the target's v1::Device::job_memory_bytes.
struct MemoryNeed {
  uint64_t bytes = 0;
  // Less than `bytes` for a pass that takes a share of whatever is there.
  uint64_t least_bytes = bytes;
};

// What may change about a device while the node runs.
struct DeviceState {
  // These two are as in v1::DeviceLoad.
  std::string problem;
  std::optional<uint64_t> foreign_bytes;
  // In use beyond that and what the running passes were admitted by.
  uint64_t excess_bytes = 0;
  // When its node is taken away, if that is known. No pass should run past it.
  std::optional<std::chrono::steady_clock::time_point> closing;

  bool operator==(const DeviceState&) const = default;
};
using DeviceWatcher = std::function<void(const std::string& device_id, const DeviceState&)>;

// A pass that is compiled and bound. It holds no device.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual MemoryNeed Memory() const = 0;

  // Runs it on a device of the target's model, within the pass's time limit. The caller decides
  // when the device has room. The executable may be destroyed at any time after this call.
  // ABORTED means that nothing ran, as when the device went out of service. The pass is then to be
  // prepared again.
  virtual void Execute(const std::string& device_id, PassIo& io, std::stop_token stop,
                       Done<internal::PassResult> done) = 0;
};

struct Prepared {
  internal::PassResult result;
  // Null when the pass ends here: `result` then has a rejection, an error finding, or a check that
  // is unavailable.
  std::shared_ptr<Executable> executable;
};

class Node {
 public:
  virtual ~Node() = default;

  virtual const v1::NodeInfo& Describe() const = 0;
  virtual Vitals TakeVitals() const = 0;

  // The one watcher hears each device's state now, and whenever that or the node's tools change. It
  // may only Describe the node.
  virtual void WatchDevices(DeviceWatcher watcher) = 0;

  virtual void Prepare(internal::Pass pass, PassIo& io, std::stop_token stop,
                       Done<Prepared> done) = 0;
};

}  // namespace gpujob::node
