#include "server/os/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "common/file.h"
#include "common/platform.h"
#include "common/status.h"

namespace gpujob::os {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// None of the signal settings that the parent made for itself.
void StartAfresh(posix_spawnattr_t& attributes, bool own_session) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, (own_session ? POSIX_SPAWN_SETSID : 0) |
                                            POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Spawn(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup release = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  StartAfresh(attributes, command.own_session);

  // Copies above the child's own range, so that placing one cannot overwrite another.
  const auto count = static_cast<int>(command.descriptors.size());
  std::vector<UniqueFd> copies;
  for (int i = 0; i < count; ++i) {
    copies.emplace_back(fcntl(command.descriptors[i], F_DUPFD_CLOEXEC, count));
    if (!copies.back()) return ErrnoError("copying a descriptor");
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), i);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = command.environment;
  pid_t pid = 0;
  errno = posix_spawn(&pid, arguments.front().c_str(), &actions, &attributes,
                      PointersTo(arguments).data(), PointersTo(environment).data());
  if (errno != 0) return ErrnoError("starting " + arguments.front());
  return std::unique_ptr<ChildProcess>(new ChildProcess(pid));
}

ChildProcess::~ChildProcess() {
  if (ending_) return;
  Kill();
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void ChildProcess::Kill() const {
  if (!ending_ && kill(-pid_, SIGKILL) != 0) kill(pid_, SIGKILL);
}

std::optional<Exit> ChildProcess::Peek() const {
  siginfo_t info = {};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
    return std::nullopt;
  }
  return Exit{.by_signal = info.si_code != CLD_EXITED, .number = info.si_status};
}

std::optional<std::string> ChildProcess::Ending() {
  if (ending_) return ending_;
  const std::optional<Exit> exit = Peek();
  if (!exit) return std::nullopt;
  Kill();  // What it left behind. Until it is reaped, the group's id can be nobody else's.
  waitpid(pid_, nullptr, 0);
  ending_ =
      fmt::format("{} {}", exit->by_signal ? "was killed by signal" : "exited with", exit->number);
  return ending_;
}

std::string ChildProcess::Wait() {
  siginfo_t info = {};
  while (!ending_ && waitid(P_PID, pid_, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return Ending().value_or("ended");
}

std::string SignalName(int signal) {
  const char* name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("SIG{}", signal) : fmt::format("SIG{}", name);
}

std::filesystem::path FindOnPath(std::string_view name) {
  const char* path = std::getenv("PATH");
  for (const absl::string_view folder : absl::StrSplit(path == nullptr ? "" : path, ':')) {
    std::filesystem::path candidate = std::filesystem::path(std::string(folder)) / name;
    if (candidate.is_absolute() && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

std::filesystem::path BesideThisProgram(std::string_view name) {
  return OwnProgram().replace_filename(name);
}

}  // namespace gpujob::os
