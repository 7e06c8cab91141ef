#include "server/os/event_loop.h"

#include <sys/eventfd.h>

#include <string>

#include "common/thread_pool.h"
#include "tests/support/expect.h"

namespace gpujob::os {
namespace {

using std::chrono::milliseconds;

TEST(EventLoop, TimersRunInOrderUnlessCancelled) {
  const auto loop = Must(EventLoop::Create());
  std::string seen;
  const auto last = loop->After(milliseconds(30), [&] { loop->Stop(); });
  const auto second = loop->After(milliseconds(20), [&] { seen += 'b'; });
  auto cancelled = loop->After(milliseconds(10), [&] { seen += '!'; });
  const auto first = loop->After({}, [&] {
    seen += 'a';
    cancelled = {};
  });
  loop->Run();
  EXPECT_EQ(seen, "ab");
}

TEST(EventLoop, AWatchMayEndItself) {
  const auto loop = Must(EventLoop::Create());
  const UniqueFd always_ready(eventfd(1, 0));
  int calls = 0;
  EventLoop::Handle watch;
  watch = loop->Watch(always_ready.get(), EventLoop::Until::kReadable, [&] {
    watch = {};
    ++calls;
  });
  const auto end = loop->After(milliseconds(10), [&] { loop->Stop(); });
  loop->Run();
  EXPECT_EQ(calls, 1);
}

TEST(EventLoop, LosesNoTaskFromOtherThreads) {
  constexpr int kTasks = 5000;
  const auto loop = Must(EventLoop::Create());
  ThreadPool pool(4);
  int done = 0;
  const auto count = [&] {
    if (++done == kTasks) loop->Stop();
  };
  for (int i = 0; i < kTasks; ++i) pool.Post([&] { loop->Post(count); });
  loop->Run();
  EXPECT_EQ(done, kTasks);
}

}  // namespace
}  // namespace gpujob::os
