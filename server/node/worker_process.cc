#include "server/node/worker_process.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "common/status.h"
#include "common/text.h"
#include "server/os/memory_file.h"

namespace gpujob::node {
namespace {

// Only the start of what a worker logs is kept. It is for explaining its death.
constexpr uint64_t kLogBytes = 2048;
constexpr const char* kCrashPayload = "gpujob.crash";
// Killing bubblewrap would orphan the worker inside, so a worker gets time to exit by itself.
constexpr std::chrono::seconds kGrace{3};
constexpr std::chrono::milliseconds kExitPoll{2};
constexpr std::chrono::seconds kDeathPoll{1};

std::string UniqueName() {
  static std::atomic<uint64_t> count = 0;
  return std::to_string(++count);
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(os::EventLoop& loop,
                                                                    const Launcher& launcher,
                                                                    const Role& role,
                                                                    Handlers handlers) {
  GPUJOB_ASSIGN_OR_RETURN(auto sockets, os::SocketPair());
  auto& [ours, theirs] = sockets;
  if (fcntl(ours.get(), F_SETFL, O_NONBLOCK) != 0) return ErrnoError("setting up a socket");

  std::unique_ptr<WorkerProcess> worker(new WorkerProcess(loop, std::move(handlers)));
  const std::filesystem::path scratch = launcher.scratch_root / UniqueName();
  GPUJOB_ASSIGN_OR_RETURN(worker->log_, os::CreateBoundedFile("worker log", kLogBytes));
  worker->allowance_ = role.allowance;
  GPUJOB_ASSIGN_OR_RETURN(worker->enclosure_, launcher.keeper->Enclose(scratch));
  GPUJOB_ASSIGN_OR_RETURN(worker->process_, launcher.Launch(role, *worker->enclosure_, theirs.get(),
                                                            worker->log_.get(), scratch));
  worker->channel_.emplace(std::move(ours), os::Channel::Descriptors::kDrop);
  worker->readable_ = loop.Watch(worker->channel_->fd(), os::EventLoop::Until::kReadable,
                                 [self = worker.get()] { self->Receive(); });
  worker->WatchForDeath();
  internal::ToWorker start;
  *start.mutable_start() = role.start;
  worker->Send(start);
  return worker;
}

WorkerProcess::~WorkerProcess() {
  if (!process_) return;
  End();
  const os::Clock::time_point kill_at = os::Clock::now() + kGrace;
  while (!process_->Ending() && os::Clock::now() < kill_at) std::this_thread::sleep_for(kExitPoll);
}

void WorkerProcess::Send(const internal::ToWorker& message, std::span<const int> fds) {
  if (!ending()) AfterSending(channel_->Send(message, fds));
}

void WorkerProcess::LimitMemory(uint64_t bytes) {
  if (ending() || std::exchange(allowance_.work.memory_bytes, bytes) == bytes) return;
  if (const absl::Status bound = enclosure_->Bound(allowance_.Total()); !bound.ok()) Fail(bound);
}

void WorkerProcess::AfterSending(const absl::Status& status) {
  if (!status.ok()) return Fail(status);
  writable_ = {};
  if (!channel_->has_unsent()) return;
  writable_ = loop_.Watch(channel_->fd(), os::EventLoop::Until::kWritable,
                          [this] { AfterSending(channel_->Flush()); });
}

void WorkerProcess::Receive() {
  if (const absl::Status pulled = channel_->Pull(); !pulled.ok()) return Fail(pulled);
  while (!ending()) {
    internal::FromWorker message;
    const absl::StatusOr<bool> complete = channel_->Next(message);
    if (!complete.ok()) return Fail(complete.status());
    if (!*complete) return;
    if (message.has_failure()) return Fail(absl::InternalError(message.failure()));
    handlers_.message(std::move(message));
  }
}

// A death shows as a hang-up only once the worker's children are dead too. With no sandbox to end
// them, a tool that it had stopped would hold the socket for ever.
void WorkerProcess::WatchForDeath() {
  exit_poll_ =
      loop_.After(kDeathPoll, [this] { process_->Peek() ? process_->Kill() : WatchForDeath(); });
}

void WorkerProcess::Fail(const absl::Status& cause) {
  cause_ = cause;
  End();
}

void WorkerProcess::End() {
  if (ending()) return;
  readable_ = {};
  writable_ = {};
  channel_.reset();
  AwaitExit(os::Clock::now() + kGrace);
}

void WorkerProcess::AwaitExit(os::Clock::time_point kill_at) {
  exit_poll_ = loop_.After(kExitPoll, [this, kill_at] {
    if (const std::optional<std::string> ending = process_->Ending()) {
      return std::exchange(handlers_.gone, nullptr)(Verdict(*ending));
    }
    if (os::Clock::now() >= kill_at) process_->Kill();
    AwaitExit(kill_at);
  });
}

absl::Status WorkerProcess::Verdict(const std::string& ending) const {
  if (cause_.ok()) return cause_;
  if (const os::Excess excess = enclosure_->excess(); excess != os::Excess::kNone) {
    return allowance_.Stopped(excess);
  }
  if (!absl::IsUnavailable(cause_)) return cause_;
  std::string log = ReadWhole(log_.get()).value_or("");
  log.resize(std::min(log.find('\0'), log.size()));
  absl::StripAsciiWhitespace(&log);
  absl::Status crash = absl::InternalError(
      fmt::format("the worker {}{}{}", ending, log.empty() ? "" : ": ", ToValidUtf8(log)));
  crash.SetPayload(kCrashPayload, {});
  return crash;
}

bool IsCrash(const absl::Status& status) { return status.GetPayload(kCrashPayload).has_value(); }

}  // namespace gpujob::node
