#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "server/node/launcher.h"
#include "server/os/channel.h"
#include "server/os/event_loop.h"

namespace gpujob::node {

// One gpujob-worker, seen from the event loop. Nothing here blocks but the destructor, which ends
// a worker that still runs and waits for it.
class WorkerProcess {
 public:
  // Neither is called from within a call to the worker, and only `gone` may destroy it.
  struct Handlers {
    // Not for a failure, and not after End.
    std::function<void(internal::FromWorker)> message;
    // The process has exited. Unless End was called first, the status says why; see StopIn.
    std::function<void(absl::Status)> gone;
  };

  // Its first message is Ready.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start(os::EventLoop& loop,
                                                              const Launcher& launcher,
                                                              const Role& role, Handlers handlers);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // If that fails, the worker goes.
  void Send(const internal::ToWorker& message, std::span<const int> fds = {});

  // For the user's work from now on. If that fails, the worker goes.
  void LimitMemory(uint64_t bytes);

  // Hangs up, at which the worker exits; one that does not is killed.
  void End();

  pid_t pid() const { return process_->pid(); }
  bool ending() const { return !channel_; }

 private:
  WorkerProcess(os::EventLoop& loop, Handlers handlers)
      : loop_(loop), handlers_(std::move(handlers)) {}

  void Receive();
  void AfterSending(const absl::Status& status);
  void WatchForDeath();
  void Fail(const absl::Status& cause);
  void AwaitExit(os::Clock::time_point kill_at);
  absl::Status Verdict(const std::string& ending) const;

  os::EventLoop& loop_;
  Handlers handlers_;
  UniqueFd log_;
  Allowance allowance_;
  Keeper::Lease enclosure_;
  std::unique_ptr<os::ChildProcess> process_;
  std::optional<os::Channel> channel_;
  absl::Status cause_;
  os::EventLoop::Handle readable_;
  os::EventLoop::Handle writable_;
  os::EventLoop::Handle exit_poll_;
};

// Whether a worker that is gone with this status ended by itself, and unasked.
bool IsCrash(const absl::Status& status);

}  // namespace gpujob::node
