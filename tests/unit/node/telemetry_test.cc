#include "server/node/telemetry.h"

#include <atomic>
#include <stdexcept>
#include <vector>

#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace gpujob::node {
namespace {

struct KeepingIo final : PassIo {
  void OnPhase(v1::Phase /*phase*/) override {}
  void OnPrinted(Stream /*stream*/, std::string_view /*text*/) override {}
  void OnFinding(const v1::Finding& /*finding*/) override {}
  void OnDebugger(const v1::DebuggerOutput& /*output*/) override {}
  void ListenForInput(std::function<void(const v1::DebuggerInput&)> /*take*/) override {}
  void OnGpuReading(const v1::GpuReading& reading) override {
    watts.push_back(reading.power_watts());
  }

  std::vector<double> watts;
};

// The power of each reading is its number.
class TelemetryTest : public testing::Test {
 public:
  ~TelemetryTest() override {
    answers_.test_and_set();
    answers_.notify_all();
    pool_.Drain();
  }

 protected:
  TelemetryTest() {
    answers_.test_and_set();
    const auto read = [this] {
      answers_.wait(false);
      v1::GpuReading reading;
      reading.set_power_watts(++readings_);
      return reading;
    };
    telemetry_.emplace(Services{*loop_, pool_, *storage_}, read, std::chrono::milliseconds(20));
  }

  void RunUntil(const std::function<bool()>& reached) {
    for (const auto deadline = os::Clock::now() + std::chrono::seconds(30); !reached();) {
      if (os::Clock::now() > deadline) throw std::runtime_error("gave up waiting");
      const auto timer = loop_->After(std::chrono::milliseconds(1), [this] { loop_->Stop(); });
      loop_->Run();
    }
  }

  std::atomic_flag answers_;
  std::atomic<int> readings_ = 0;
  TempFolder folder_;
  std::unique_ptr<os::EventLoop> loop_ = Must(os::EventLoop::Create());
  ThreadPool pool_{1};
  std::unique_ptr<store::Storage> storage_ =
      Must(store::Storage::Open(folder_.path(), {}, [](auto) { return v1::NodeLimits(); }));
  std::optional<Telemetry> telemetry_;
};

TEST_F(TelemetryTest, APassGetsEachReadingUntilItUnsubscribes) {
  KeepingIo io;
  const Telemetry::Unsubscribe unsubscribe = telemetry_->Subscribe(io);
  RunUntil([&] { return io.watts.size() >= 3; });
  unsubscribe();
  const std::vector<double> heard = io.watts;
  EXPECT_EQ(heard[2], heard[0] + 2);
  RunUntil([&] { return readings_ > heard.back() + 3; });
  EXPECT_EQ(io.watts, heard);
}

TEST_F(TelemetryTest, ADriverThatHangsLeavesNoStaleReadingAndHoldsUpNothing) {
  answers_.clear();
  RunUntil([&] { return !telemetry_->Latest(); });
  answers_.test_and_set();
  answers_.notify_all();
  RunUntil([&] { return telemetry_->Latest().has_value(); });
  EXPECT_GE(readings_, 2);
}

}  // namespace
}  // namespace gpujob::node
