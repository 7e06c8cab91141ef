#include "server/node/keeper.h"

#include <fcntl.h>

#include <chrono>
#include <string>
#include <thread>

#include "common/file.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace gpujob::node {
namespace {

constexpr os::Bounds kTight = {.memory_bytes = 32 << 20, .processes = 8};
// In grandchildren. Each gives up after a while, so that a keeper that sleeps fails the test.
constexpr const char* kMuchMemory = "( (head -c 64M /dev/zero; sleep 20) | tail ); true";
constexpr const char* kManyProcesses = "(for i in $(seq 12); do sleep 20 & done; wait); true";

struct Enclosed {
  Enclosed(Keeper& keeper, const os::Bounds& bounds, const std::string& script)
      : enclosure(Must(keeper.Enclose())) {
    const UniqueFd nothing = Must(OpenFile("/dev/null", O_RDWR));
    EXPECT_THAT(enclosure->Bound(bounds), IsOk());
    process = Must(enclosure->Spawn({.arguments = {"/bin/sh", "-c", script},
                                     .environment = {"PATH=/usr/bin:/bin"},
                                     .descriptors = std::vector(3, nothing.get())}));
  }

  Keeper::Lease enclosure;
  std::unique_ptr<os::ChildProcess> process;
};

TEST(Keeper, KillsOnlyWhoeverPassesABound) {
  Keeper keeper;
  const Enclosed modest(keeper, kTight, "sleep 20");
  const Enclosed allowed(keeper, {.memory_bytes = 1 << 30, .processes = 64}, kMuchMemory);
  const Enclosed memory(keeper, kTight, kMuchMemory);
  const Enclosed processes(keeper, kTight, kManyProcesses);
  EXPECT_EQ(memory.process->Wait(), "was killed by signal 9");
  EXPECT_EQ(memory.enclosure->excess(), os::Excess::kMemory);
  EXPECT_EQ(processes.process->Wait(), "was killed by signal 9");
  EXPECT_EQ(processes.enclosure->excess(), os::Excess::kProcesses);
  EXPECT_EQ(allowed.process->Ending(), std::nullopt);

  ASSERT_THAT(allowed.enclosure->Bound(kTight), IsOk());
  EXPECT_EQ(allowed.process->Wait(), "was killed by signal 9");
  EXPECT_EQ(modest.process->Ending(), std::nullopt);
}

TEST(Keeper, RemovesAWorkersFolderOnceItsEnclosureIsGivenBack) {
  const TempFolder root;
  create_directories(root.path() / "done/deep");
  create_directories(root.path() / "busy");
  Keeper keeper;
  const Keeper::Lease busy = Must(keeper.Enclose(root.path() / "busy"));
  Must(keeper.Enclose(root.path() / "done")).reset();
  for (int i = 0; i < 6000 && exists(root.path() / "done"); ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(exists(root.path() / "done"));
  EXPECT_TRUE(exists(root.path() / "busy"));
}

}  // namespace
}  // namespace gpujob::node
