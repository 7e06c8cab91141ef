#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "server/os/nvml.h"

namespace gpujob::os {

// Asks NVML whether heat or power holds one GPU's clocks down.
class ThrottleWatch {
 public:
  // `uuid` is as in v1::Device, so empty for a device that is no GPU. The first time in a process,
  // starting NVML takes some tens of milliseconds.
  explicit ThrottleWatch(const std::string& uuid, const char* library = Nvml::kLibrary)
      : nvml_(uuid.empty() ? nullptr : Nvml::Load(library).value_or(nullptr)),
        device_(nvml_ ? nvml_->DeviceWith(uuid) : std::nullopt) {}

  // Nothing if NVML does not say.
  std::optional<bool> Throttled() const {
    const auto bits = device_ ? nvml_->ReadThrottleBits(*device_) : std::nullopt;
    if (!bits) return std::nullopt;
    return std::ranges::any_of(kThrottleReasons, [&](const ThrottleReason& reason) {
      return reason.passing && (*bits & reason.bits) != 0;
    });
  }

 private:
  std::shared_ptr<const Nvml> nvml_;
  std::optional<Nvml::Device> device_;
};

}  // namespace gpujob::os
