#include "server/worker/vulkan/vulkan_device.h"

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "common/status.h"
#include "server/limits/memory.h"
#include "server/os/throttle_watch.h"
#include "server/worker/vulkan/describe.h"
#include "server/worker/vulkan/gauges.h"
#include "server/worker/vulkan/vulkan_module.h"

namespace gpujob::vulkan {
namespace {

using run::DeviceAddress;

class VulkanDevice final : public run::Device {
 public:
  VulkanDevice(std::unique_ptr<Context> context, Memory memory, Owned<VkQueryPool> timestamps)
      : context_(std::move(context)),
        memory_(std::move(memory)),
        timestamps_(std::move(timestamps)) {}

  const v1::Device& Describe() const override { return description_; }
  bool ChecksEveryAccess() const override { return context_->instance().validated(); }
  bool Usable() const override { return !context_->lost(); }
  void RequireSubgroupSize(uint32_t size) override { workplace_.subgroup_size = size; }

  absl::StatusOr<run::LoadResult> Load(const internal::Module& module) override {
    return LoadModule(workplace_, module);
  }

  absl::StatusOr<DeviceAddress> Allocate(uint64_t size) override { return memory_.Allocate(size); }

  void FreeAll() override {
    memory_.FreeAll();
    flush_.reset();
  }

  absl::Status Fill(DeviceAddress address, uint64_t size, uint32_t word) override {
    return memory_.Fill(address, size, word);
  }
  absl::Status Write(DeviceAddress address, std::string_view bytes) override {
    return memory_.Write(address, bytes);
  }
  absl::Status Read(DeviceAddress address, std::span<char> bytes) override {
    return memory_.Read(address, bytes);
  }
  absl::Status Copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    return memory_.Copy(to, from, size);
  }

  // A dispatch and its timestamps reach the device together, so there is no delay to hide.
  absl::Status PrepareToTime(bool cold) override {
    if (!cold) return absl::OkStatus();
    if (!flush_) {
      GPUJOB_ASSIGN_OR_RETURN(flush_, memory_.Allocate(limits::kFlushBytes));
    }
    return memory_.Fill(*flush_, limits::kFlushBytes, 0);
  }

  std::optional<bool> Throttled() override {
    if (!throttle_) throttle_.emplace(description_.uuid());
    return throttle_->Throttled();
  }

  std::span<char> Staging() override { return staging_; }

 private:
  absl::StatusOr<uint32_t> Gauge() {
    const uint32_t required = workplace_.subgroup_size;
    if (!gauged_.contains(required)) {
      GPUJOB_ASSIGN_OR_RETURN(const uint32_t size, GaugeSubgroups(*this));
      gauged_[required] = size;
    }
    return gauged_.at(required);
  }

  std::unique_ptr<Context> context_;
  Memory memory_;
  Owned<VkQueryPool> timestamps_;
  v1::Device description_ = vulkan::Describe(context_->features()).device();
  Workplace workplace_ = {
      .context = *context_, .memory = memory_, .timestamps = timestamps_.get(), .gauge = [this] {
        return Gauge();
      }};
  // By the size that was required.
  std::map<uint32_t, uint32_t> gauged_;
  std::optional<DeviceAddress> flush_;
  std::optional<os::ThrottleWatch> throttle_;
  std::vector<char> staging_ = std::vector<char>(memory_.bounce().size);
};

absl::StatusOr<std::unique_ptr<const Features>> FindDevice(const Instance& instance,
                                                           const std::string& identity) {
  GPUJOB_ASSIGN_OR_RETURN(const std::vector<VkPhysicalDevice> devices, instance.Devices());
  for (VkPhysicalDevice device : devices) {
    auto features = Features::Of(instance.api(), device);
    if (features.ok() && Describe(**features).identity() == identity) return features;
  }
  return absl::NotFoundError("Vulkan does not show " + identity + " to the worker");
}

}  // namespace

absl::StatusOr<std::unique_ptr<run::Device>> OpenVulkanDevice(Api api, const std::string& identity,
                                                              bool validated) {
  GPUJOB_ASSIGN_OR_RETURN(auto instance, Instance::Create(std::move(api), validated));
  GPUJOB_ASSIGN_OR_RETURN(auto features, FindDevice(*instance, identity));
  GPUJOB_ASSIGN_OR_RETURN(auto context, Context::Create(std::move(instance), std::move(features)));
  GPUJOB_ASSIGN_OR_RETURN(Memory memory, Memory::Create(*context));
  const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = 2};
  GPUJOB_ASSIGN_OR_RETURN(auto timestamps, context->Make(context->api().vkCreateQueryPool,
                                                         context->api().vkDestroyQueryPool, queries,
                                                         "creating timestamps"));
  auto device =
      std::make_unique<VulkanDevice>(std::move(context), std::move(memory), std::move(timestamps));
  // That also takes what the layer has said of its own start, which is no job's business.
  if (validated) GPUJOB_RETURN_IF_ERROR(ProveValidation(*device));
  return device;
}

}  // namespace gpujob::vulkan
