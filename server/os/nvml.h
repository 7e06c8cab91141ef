#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpujob::os {

struct MemoryReading {
  struct Process {
    // Inside a container it may be the host's number, which means nothing here.
    pid_t pid = 0;
    uint64_t bytes = 0;
  };

  // By all processes. Neither counts what the driver keeps for itself.
  uint64_t used_bytes = 0;
  uint64_t size_bytes = 0;
  // Those that the driver lists, which need not be all.
  std::vector<Process> processes;
};

// Why a GPU's clocks are held down. An idle GPU's low clocks are not among these.
struct ThrottleReason {
  const char* name;
  uint64_t bits;
  // It comes and goes with the load, and is no setting of the administrator's.
  bool passing;
};

inline constexpr auto kThrottleReasons = std::to_array<ThrottleReason>({
    {"clock_setting", 0x2 | 0x100, false},
    {"sync_boost", 0x10, false},
    {"power_cap", 0x4, true},
    {"hardware_slowdown", 0x8, true},
    {"thermal", 0x20 | 0x40, true},
    {"power_brake", 0x80, true},
});

// NVIDIA's management library, loaded at run time and for the life of the process. Thread-safe, and
// any call may block.
//
// A toolkit may lack nvml.h, so callers spell out the types. Those that they use have not changed
// since the drivers of CUDA 12.0.
class Nvml {
 public:
  using Device = struct OpaqueDevice*;

  static constexpr const char* kLibrary = "libnvidia-ml.so.1";

  static absl::StatusOr<std::shared_ptr<const Nvml>> Load(const char* library = kLibrary);

  // Whether the library has the function, and it succeeds.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<int (*)(Arguments...)>(Find(name));
    return function != nullptr && function(arguments...) == 0;
  }

  // For a function that answers through its last parameter.
  template <typename Answer, typename... Arguments>
  std::optional<Answer> Ask(const char* name, Arguments... arguments) const {
    Answer answer = {};
    return Call(name, arguments..., &answer) ? std::optional(answer) : std::nullopt;
  }

  // `uuid` is as in v1::Device. These give nothing if the driver does not say.
  std::optional<Device> DeviceWith(const std::string& uuid) const;
  std::optional<MemoryReading> ReadMemory(const std::string& uuid) const;
  // Without the processes, which take longer.
  std::optional<MemoryReading> ReadMemoryTotals(Device device) const;
  std::optional<uint64_t> ReadThrottleBits(Device device) const;

 private:
  explicit Nvml(void* library) : library_(library) {}

  void* Find(const char* name) const;

  void* library_;
};

}  // namespace gpujob::os
