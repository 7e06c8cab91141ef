#include "server/node/station.h"

#include <csignal>
#include <filesystem>
#include <numeric>
#include <stdexcept>
#include <string>

#include "tests/support/expect.h"
#include "tests/support/messages.h"
#include "tests/support/temp_folder.h"
#include "tests/unit/node/fake_nvml.h"

namespace gpujob::node {
namespace {

constexpr uint64_t kMebi = uint64_t{1} << 20;

// It says that it is ready, notes that in a file, and never answers a request.
constexpr const char* kSoundWorker =
    R"(printf '\2\0\0\0\32\0' >&3; echo >>"$0.ready"; exec cat <&3 >/dev/null)";

// A GPU in name, whose workers are scripts.
class StationTest : public testing::Test {
 public:
  ~StationTest() override { pool_.Drain(); }

 protected:
  StationTest() {
    FakeNvml::Reset();
    Impersonate(kSoundWorker);
  }

  void Open() {
    station_.emplace(device_, std::vector{Role{.spares = 1}}, options_,
                     Services{*loop_, pool_, *storage_}, launcher_, Must(os::Nvml::Load(nullptr)),
                     Station::Listener{.changed = [this](const auto&, const DeviceState& state) {
                       state_ = state;
                     }});
    state_ = station_->State();
  }

  // Later workers are this script.
  void Impersonate(const std::string& script) {
    launcher_.worker = folder_.path() / std::to_string(++scripts_);
    ASSERT_THAT(WriteFile(launcher_.worker, "#!/bin/sh\n" + script + '\n'), IsOk());
    std::filesystem::permissions(launcher_.worker, std::filesystem::perms::owner_all);
  }

  void RunUntil(const std::function<bool()>& reached) {
    using namespace std::chrono_literals;
    for (const auto deadline = os::Clock::now() + 30s; !reached();) {
      if (os::Clock::now() > deadline) throw std::runtime_error("gave up waiting");
      const auto timer = loop_->After(1ms, [this] { loop_->Stop(); });
      loop_->Run();
    }
  }

  struct Errand {
    pid_t worker = 0;
    std::optional<absl::Status> ending;
  };

  std::shared_ptr<Errand> Ask(WorkerPool::Request request) {
    auto errand = std::make_shared<Errand>();
    request.time_limit = std::chrono::minutes(2);
    request.started = [errand](WorkerProcess& worker) { errand->worker = worker.pid(); };
    request.done = [errand](const auto& reply) { errand->ending = reply.status(); };
    station_->workers().Ask(std::move(request), {});
    return errand;
  }

  TempFolder folder_;
  TempFolder scratch_;
  std::unique_ptr<os::EventLoop> loop_ = Must(os::EventLoop::Create());
  ThreadPool pool_{1};
  std::unique_ptr<store::Storage> storage_ =
      Must(store::Storage::Open(folder_.path(), {}, [](auto) { return v1::NodeLimits(); }));
  NodeOptions options_;
  int scripts_ = 0;
  Launcher launcher_ = {.scratch_root = scratch_.path()};
  const v1::Device device_ = FromText<v1::Device>(
      R"(id: "cuda:0" kind: CUDA uuid: "GPU-1" slots: 4 memory_bytes: 8589934592)");
  std::optional<Station> station_;
  DeviceState state_;
};

TEST_F(StationTest, ADeviceThatKeepsFailingGivesItsRequestsBackAndReturnsWhenItIsMended) {
  Impersonate("echo fell off the bus >&2; exit 1");
  Open();
  const auto waiting = Ask({.user = "ada"});
  RunUntil([&] { return waiting->ending.has_value(); });
  EXPECT_TRUE(absl::IsAborted(*waiting->ending));
  EXPECT_THAT(state_.problem, testing::HasSubstr("fell off the bus"));
  EXPECT_TRUE(absl::IsAborted(Ask({.user = "bob"})->ending.value()));

  Impersonate(kSoundWorker);
  RunUntil([&] { return state_.problem.empty(); });
  EXPECT_NE(Ask({.user = "ada"})->worker, 0);
}

TEST_F(StationTest, AFullDeviceIsNotABrokenOne) {
  Impersonate("echo CUDA_ERROR_OUT_OF_MEMORY >&2; exit 1");
  Open();
  for (int i = 0; i < 5; ++i) {
    const auto errand = Ask({.user = "ada"});
    RunUntil([&] { return errand->ending.has_value(); });
    EXPECT_TRUE(absl::IsFailedPrecondition(*errand->ending));
  }
  EXPECT_EQ(state_.problem, "");
}

TEST_F(StationTest, ADoubtTestsADeviceThatHasASpareAlready) {
  Open();
  const auto running = Ask({.user = "ada"});
  RunUntil([&] { return running->worker != 0; });
  RunUntil([&] { return ReadFile(launcher_.worker.string() + ".ready").value_or("") == "\n\n"; });
  loop_->Stop();
  loop_->Run();
  Impersonate("exit 1");
  station_->health().Doubt();
  RunUntil([&] { return !state_.problem.empty(); });
  EXPECT_FALSE(running->ending.has_value());
}

TEST_F(StationTest, AUserWhoKeepsKillingWorkersLeavesTheLastSpareAndTheDeviceInService) {
  Open();
  for (int i = 0; i < 5; ++i) {
    const auto fatal = Ask({.user = "mal"});
    RunUntil([&] { return fatal->worker != 0; });
    kill(fatal->worker, SIGKILL);
    RunUntil([&] { return fatal->ending.has_value(); });
  }
  // No worker gets ready while the loop stands still.
  const auto next = Ask({.user = "mal"});
  const auto another = Ask({.user = "mal"});
  EXPECT_NE(Ask({.user = "ada"})->worker, 0);
  RunUntil([&] { return next->worker != 0 && another->worker != 0; });
  EXPECT_EQ(state_.problem, "");
}

TEST_F(StationTest, AProgramOverItsUsersLimitIsStopped) {
  Open();
  const auto program = Ask({.user = "ada",
                            .memory_bytes = 1024 * kMebi,
                            .open_ended = true,
                            .limit_bytes = 2048 * kMebi});
  RunUntil([&] { return program->worker != 0; });
  FakeNvml::Get().pid = program->worker;
  FakeNvml::Get().free_bytes = 2048 * kMebi;
  RunUntil([&] { return program->ending.has_value(); });
  EXPECT_THAT(*program->ending,
              FailsWith("limit of 2 GiB of the GPU's memory, of which it held 6 GiB"));
  EXPECT_EQ(state_.foreign_bytes, 0);
}

TEST_F(StationTest, AnIdleWorkerThatHoldsMoreThanWasReckonedMakesOthersGo) {
  Impersonate(
      R"(printf '\2\0\0\0\32\0' >&3; head -c 1 <&3 >/dev/null; printf '\2\0\0\0\52\0' >&3; exec cat <&3 >/dev/null)");
  options_.idle_memory_share = 0.5;
  Open();
  const auto adas = Ask({.user = "ada"});
  const auto bobs = Ask({.user = "bob"});
  RunUntil([&] { return adas->ending && bobs->ending; });
  const auto stays = [&](pid_t worker) {
    return std::ranges::count(station_->workers().Holders(), worker, &Holder::pid) > 0;
  };
  ASSERT_TRUE(stays(adas->worker) && stays(bobs->worker));
  FakeNvml::Get().pid = adas->worker;
  FakeNvml::Get().free_bytes = FakeNvml::kBytes - (3200 * kMebi);
  RunUntil([&] { return !stays(adas->worker) || !stays(bobs->worker); });
}

TEST_F(StationTest, ForeignMemoryIsFollowedAndLeavesNoRoomForASpare) {
  Open();
  EXPECT_EQ(state_.foreign_bytes, 0);
  FakeNvml::Get().free_bytes = 512 * kMebi;
  FakeNvml::Get().pid = 0x3fffffff;
  RunUntil([&] { return state_.foreign_bytes > 0U; });
  EXPECT_EQ(state_.foreign_bytes, FakeNvml::kBytes - (512 * kMebi) - (640 * kMebi));
  EXPECT_NE(Ask({.user = "ada", .memory_bytes = 1000 * kMebi})->worker, 0);
  EXPECT_EQ(station_->workers().Holders().size(), 1);
  FakeNvml::Get().free_bytes = 0;
  RunUntil([&] { return !state_.foreign_bytes.has_value(); });
}

TEST_F(StationTest, ItsVitalsHaveTheGpusReadingAndWhyEachWorkerWent) {
  const auto vitals = [&] {
    Vitals taken;
    station_->AddVitals(taken);
    return taken;
  };
  const auto exits = [&](WorkerExit cause) {
    return vitals().pools.at("cuda:0").exits.at(static_cast<size_t>(cause));
  };
  Open();
  EXPECT_EQ(vitals().readings.at("cuda:0").temperature_celsius(), 54);

  const auto killed = Ask({.user = "ada"});
  const auto stopped = Ask({.user = "bob"});
  RunUntil([&] {
    const PoolVitals pool = vitals().pools.at("cuda:0");
    return pool.busy == 2 && pool.spare == 1;
  });
  kill(killed->worker, SIGKILL);
  station_->workers().Interrupt(stopped->worker, absl::ResourceExhaustedError("too much"));
  RunUntil([&] { return killed->ending.has_value(); });
  EXPECT_EQ(exits(WorkerExit::kCrashed), 1);
  EXPECT_EQ(exits(WorkerExit::kLimit), 1);

  Impersonate("exit 1");
  station_->workers().TryAfresh(0);
  RunUntil([&] { return exits(WorkerExit::kFailedStart) > 0; });
  EXPECT_EQ(exits(WorkerExit::kEvicted), 1);
  EXPECT_EQ(exits(WorkerExit::kCrashed), 1);

  const PoolVitals pool = vitals().pools.at("cuda:0");
  EXPECT_EQ(pool.starts, std::reduce(pool.exits.begin(), pool.exits.end()) + pool.starting);
}

}  // namespace
}  // namespace gpujob::node
