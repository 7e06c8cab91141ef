#include "server/os/throttle_watch.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>

#include "tests/unit/node/fake_nvml.h"

namespace gpujob::node {
namespace {

std::optional<bool> ThrottledWith(uint64_t bits, const std::string& uuid = "GPU-1") {
  FakeNvml::Reset();
  FakeNvml::Get().throttle_bits = bits;
  return os::ThrottleWatch(uuid, /*library=*/nullptr).Throttled();
}

TEST(ThrottleWatch, HeatAndPowerCountButIdlingAndSettingsDoNot) {
  for (const uint64_t bits : {0x4, 0x8, 0x20, 0x40, 0x80, 0x5})
    EXPECT_EQ(ThrottledWith(bits), true) << bits;
  for (const uint64_t bits : {0x0, 0x1, 0x2, 0x10, 0x100})
    EXPECT_EQ(ThrottledWith(bits), false) << bits;
}

TEST(ThrottleWatch, KnowsNothingOfADeviceThatIsNotNvidias) {
  EXPECT_EQ(ThrottledWith(0x4, "GPU-2"), std::nullopt);
  EXPECT_EQ(ThrottledWith(0x4, ""), std::nullopt);
}

}  // namespace
}  // namespace gpujob::node
