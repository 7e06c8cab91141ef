#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gpujob/internal/fault.pb.h"
#include "gpujob/internal/module.pb.h"
#include "gpujob/internal/pass.pb.h"
#include "gpujob/v1/device.pb.h"
#include "server/findings/access_costs.h"

// What a worker needs from the thing that it runs kernels on. Blocking, for one thread at a time,
// and ignorant of jobs. What the user's code does wrong is a Fault; a status is a failure of ours.
namespace gpujob::run {

using DeviceAddress = uint64_t;

// One that a GPU's driver has reported.
inline internal::Fault DriverFault(internal::Fault::Kind kind, std::string text) {
  internal::Fault fault;
  fault.set_kind(kind);
  fault.set_text(std::move(text));
  fault.set_tool("driver");
  return fault;
}

// Within the device's and the kernel's limits; the caller has checked.
struct LaunchShape {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t dynamic_shared_bytes = 0;
};

struct LaunchResult {
  double kernel_ms = 0;
  // Empty if the kernel completed.
  std::vector<internal::Fault> faults;
  // The device dropped some of what the kernel printed.
  bool output_lost = false;

  // What Device::LookFor has asked for: faults that stop nothing, the costs of a profile, and why
  // some may have been missed, if they may.
  std::vector<internal::Fault> hazards;
  std::vector<findings::InstructionCost> costs;
  std::string unseen;

  // For a shader: the size of its subgroups as measured, or 0; and whether the device ended its
  // loops before their time.
  uint32_t subgroup_size = 0;
  bool loops_cut = false;
};

// One of several launches that may overlap. Those of one stream run in order.
struct StreamLaunch {
  int kernel = 0;
  LaunchShape shape;
  std::string parameters;
  uint32_t stream = 0;
};

struct OverlapResult {
  // Its time is from the first start to the last end.
  LaunchResult all;
  // For each launch that began; 0 for one that did not complete.
  std::vector<double> kernel_ms;
  // The launches that the faults may come from, in order. There is one if there is any fault.
  std::vector<size_t> suspects;
};

// Is told the first of the launches that has not ended, whenever that changes.
using WaitSink = std::function<void(size_t)>;

// Takes what a kernel prints: any bytes, in pieces of any size, on the thread that called Launch.
using PrintSink = std::function<void(std::string_view)>;

// What a shader's specialisation constants make of its arrays.
struct Footprint {
  uint32_t shared_bytes = 0;
  // The length of one that is left with no element.
  std::optional<int64_t> bad_length;
};

// A module on a device, which it must not outlive. `kernel` is an index into Module::kernels.
class LoadedModule {
 public:
  virtual ~LoadedModule() = default;

  // The most threads that a block can have, given the kernel's registers and launch bounds.
  virtual uint32_t MaxThreadsPerBlock(int kernel) const = 0;

  // How many such blocks one multiprocessor holds at once.
  virtual absl::StatusOr<uint32_t> ResidentBlocks(int kernel, uint32_t threads,
                                                  uint32_t dynamic_shared_bytes) = 0;

  // Nothing if the parameters have no say in it.
  virtual absl::StatusOr<std::optional<Footprint>> FootprintOf(
      int /*kernel*/, std::string_view /*parameters*/) const {
    return std::nullopt;
  }

  // Returns when the kernel has ended, which may be never: the daemon enforces time limits.
  // `parameters` is laid out as Kernel::parameters says.
  virtual absl::StatusOr<LaunchResult> Launch(int kernel, const LaunchShape& shape,
                                              std::string_view parameters,
                                              const PrintSink& print) = 0;

  // Returns when all have ended, or one has faulted. A device need not overlap them.
  virtual absl::StatusOr<OverlapResult> Overlap(std::span<const StreamLaunch> launches,
                                                const PrintSink& print, const WaitSink& waiting) {
    OverlapResult result;
    for (size_t i = 0; i < launches.size() && result.suspects.empty(); ++i) {
      if (i > 0) waiting(i);
      const auto one = Launch(launches[i].kernel, launches[i].shape, launches[i].parameters, print);
      if (!one.ok()) return one.status();
      result.kernel_ms.push_back(one->kernel_ms);
      result.all = {result.all.kernel_ms + one->kernel_ms, one->faults,
                    result.all.output_lost || one->output_lost};
      if (!one->faults.empty()) result.suspects = {i};
    }
    return result;
  }

  // The blocks from malloc that are still live, as far as the device knows.
  virtual std::vector<internal::Fault> Leaks() const { return {}; }

  // Where one of Module::variables lies, for Device::Write and Read.
  virtual absl::StatusOr<DeviceAddress> AddressOf(const std::string& symbol) = 0;
};

struct LoadResult {
  // Null when the device cannot run this code; the faults then say why.
  std::unique_ptr<LoadedModule> module;
  std::vector<internal::Fault> faults;
};

class Device {
 public:
  virtual ~Device() = default;

  // Its kind, name, uuid, architecture, memory and launch limits. The node adds the rest.
  virtual const v1::Device& Describe() const = 0;

  // Whether a kernel faults on any access outside an allocation. If not, buffers need guard zones.
  virtual bool ChecksEveryAccess() const = 0;

  // Makes a device that checks every access do a tool's work too, for what is allocated from now
  // on.
  virtual void LookFor(internal::Tool /*tool*/) {}

  // For the shaders that are launched from now on; 0 leaves it to the device. What they get is in
  // each LaunchResult.
  virtual void RequireSubgroupSize(uint32_t /*size*/) {}

  // False once a fault has left the device unusable for this process.
  virtual bool Usable() const = 0;

  // Ends the use of a device that holds no module or buffer. A tool may have more to say then.
  virtual absl::Status Close() { return absl::OkStatus(); }

  // The module's variables start fresh. The result does not refer to `module`.
  virtual absl::StatusOr<LoadResult> Load(const internal::Module& module) = 0;

  // Aligned as any access needs, with any contents; `size` may be 0. RESOURCE_EXHAUSTED if it does
  // not fit.
  virtual absl::StatusOr<DeviceAddress> Allocate(uint64_t size) = 0;

  // Frees everything that Allocate gave.
  virtual void FreeAll() = 0;

  // Repeats `word`, little-endian, over `size` bytes. `address` is a multiple of 4; `size` need not
  // be.
  virtual absl::Status Fill(DeviceAddress address, uint64_t size, uint32_t word) = 0;
  virtual absl::Status Write(DeviceAddress address, std::string_view bytes) = 0;
  virtual absl::Status Read(DeviceAddress address, std::span<char> bytes) = 0;

  // Between ranges that do not overlap.
  virtual absl::Status Copy(DeviceAddress to, DeviceAddress from, uint64_t size) {
    absl::Status status;
    for (uint64_t at = 0; at < size && status.ok(); at += Staging().size()) {
      const std::span<char> piece = Staging().first(std::min(Staging().size(), size - at));
      status = Read(from + at, piece);
      if (status.ok()) status = Write(to + at, {piece.data(), piece.size()});
    }
    return status;
  }

  // Right before a launch that is to be timed: keeps the time that it takes to ask for the launch
  // out of that. With `cold`, also empties the device's cache, for which it may Allocate.
  virtual absl::Status PrepareToTime(bool /*cold*/) { return absl::OkStatus(); }

  // Whether heat or power holds its clocks down at present. Nothing if that is not known.
  virtual std::optional<bool> Throttled() { return std::nullopt; }

  // Host memory that Write and Read are fastest with. At least 1 MiB, and a multiple of 256 bytes.
  virtual std::span<char> Staging() = 0;
};

}  // namespace gpujob::run
