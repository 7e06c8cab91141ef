// The Vulkan device on lavapipe, with a driver that misbehaves.

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "server/worker/run/timing/ceilings.h"
#include "server/worker/vulkan/gauges.h"
#include "server/worker/vulkan/vulkan_device.h"
#include "tests/unit/shader/compiling.h"

namespace gpujob::vulkan {
namespace {

constexpr const char* kLavapipe = "lavapipe (emulation)";

// lavapipe keeps the width of its first start in a process.
class Lavapipe : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("LP_NATIVE_VECTOR_WIDTH", "256", /*replace=*/1);
    // It stays loaded: each unloading leaks a table of the host's cores.
    dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_NODELETE);
  }

  absl::StatusOr<run::LaunchResult> RunEmptyShader() {
    device_ = Must(OpenVulkanDevice(api_, kLavapipe, /*validated=*/false));
    device_->RequireSubgroupSize(required_);
    const auto loaded =
        device_->Load(shader::CompileGlsl("layout(local_size_x = 64) in;").module());
    if (!loaded.ok()) return loaded.status();
    return loaded->module->Launch(0, {{1, 1, 1}, {64, 1, 1}}, "", [](std::string_view) {});
  }

  Api api_ = Must(Api::Load());
  uint32_t required_ = 0;
  std::unique_ptr<run::Device> device_;
};

TEST_F(Lavapipe, ReportsTheSizeThatRanAndNotTheOneRequired) {
  required_ = 32;
  EXPECT_EQ(Must(RunEmptyShader()).subgroup_size, 8);
}

TEST_F(Lavapipe, ThatLosesTheDeviceGivesAFaultAndIsNotUsedAgain) {
  api_.vkQueueWaitIdle = [](VkQueue queue) {
    return Must(Api::Load()).vkQueueWaitIdle(queue) == VK_SUCCESS ? VK_ERROR_DEVICE_LOST
                                                                  : VK_ERROR_UNKNOWN;
  };
  const run::LaunchResult result = Must(RunEmptyShader());
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_EQ(result.faults[0].kind(), internal::Fault::DEVICE_LOST);
  EXPECT_FALSE(device_->Usable());
}

TEST_F(Lavapipe, ThatRefusesAPipelineSaysWithWhichResult) {
  api_.vkCreateComputePipelines = [](auto...) { return VK_ERROR_UNKNOWN; };
  const run::LaunchResult result = Must(RunEmptyShader());
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_THAT(result.faults[0].text(), testing::HasSubstr("pipeline: VK_ERROR_UNKNOWN"));
  EXPECT_TRUE(device_->Usable());
}

TEST_F(Lavapipe, ThatHasNoMemoryIsExhausted) {
  api_.vkAllocateMemory = [](auto...) { return VK_ERROR_OUT_OF_DEVICE_MEMORY; };
  EXPECT_TRUE(absl::IsResourceExhausted(OpenVulkanDevice(api_, kLavapipe, false).status()));
}

TEST_F(Lavapipe, RunsTheKernelsThatMeasureCeilings) {
  device_ = Must(OpenVulkanDevice(api_, kLavapipe, /*validated=*/false));
  run::Ceilings ceilings(*device_, CeilingInGlsl, /*fma_turns=*/1);
  EXPECT_GT(Must(ceilings.BytesPerSecond(1 << 20)), 1e5);
  EXPECT_GT(Must(ceilings.FlopsPerSecond(v1::F32)), 1e5);
  EXPECT_TRUE(CeilingInGlsl({.arithmetic = v1::F64, .turns = 1}).ok());
}

}  // namespace
}  // namespace gpujob::vulkan
