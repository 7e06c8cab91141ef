#include "server/node/worker_process.h"

#include <chrono>
#include <filesystem>

#include "common/file.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace gpujob::node {
namespace {

// The script stands for a worker with no sandbox, and its child for a tool that is stopped.
TEST(WorkerProcess, IsGoneWhenItDiesThoughItsChildHoldsTheSocket) {
  const TempFolder folder;
  const Launcher launcher = {.worker = folder.path() / "worker", .scratch_root = folder.path()};
  ASSERT_THAT(WriteFile(launcher.worker, "#!/bin/sh\nsleep 100 & kill -STOP $!; kill -KILL $$\n"),
              IsOk());
  permissions(launcher.worker, std::filesystem::perms::owner_all);

  const auto loop = Must(os::EventLoop::Create());
  absl::Status verdict;
  const auto gone = [&](const absl::Status& status) {
    verdict = status;
    loop->Stop();
  };
  const auto worker = Must(WorkerProcess::Start(*loop, launcher, {}, {.gone = gone}));
  const auto patience = loop->After(std::chrono::seconds(20), [&] { loop->Stop(); });
  loop->Run();

  EXPECT_TRUE(IsCrash(verdict));
  EXPECT_THAT(verdict, FailsWith("the worker was killed by signal 9"));
}

}  // namespace
}  // namespace gpujob::node
