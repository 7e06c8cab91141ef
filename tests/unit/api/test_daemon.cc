#include "tests/unit/api/test_daemon.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "tests/support/expect.h"
#include "tests/unit/jobs/memory_node.h"

namespace gpujob {

TestDaemon::TestDaemon(daemon::Config config) : loop_(Must(os::EventLoop::Create())) {
  // Once, since another daemon may be using the logger.
  static std::once_flag logging;
  std::call_once(logging, [] { daemon::StartLogging({.level = daemon::LogLevel::kError}); });
  EXPECT_THAT(daemon::Complete(config), IsOk());
  daemon_ = std::make_unique<daemon::Daemon>(std::move(config), *loop_);
  ending_ = std::async(std::launch::async, [this] {
    return daemon_->Serve([](const auto&, os::EventLoop& loop, auto&, auto&) {
      return std::make_unique<MemoryNode>(loop);
    });
  });
  Tell([](daemon::Daemon&) {});
}

TestDaemon::~TestDaemon() {
  Tell([](daemon::Daemon& daemon) { daemon.Stop("the test is over"); });
  ending_.wait();
}

void TestDaemon::Tell(const std::function<void(daemon::Daemon&)>& task) {
  const auto told = std::make_shared<std::promise<void>>();
  const std::future<void> ran = told->get_future();
  loop_->Post([this, task, told] {
    task(*daemon_);
    told->set_value();
  });
  const std::chrono::milliseconds moment(1);
  while (ran.wait_for(moment) == std::future_status::timeout) {
    if (ending_.wait_for(moment) == std::future_status::ready) return;
  }
}

}  // namespace gpujob
