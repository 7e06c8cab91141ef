// gpujobd as an agent: this machine's node and a cache of blobs, put together for a head.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>

#include "common/status.h"
#include "server/api/library_logs.h"
#include "server/cluster/grpc/head_client.h"
#include "server/daemon/commands/agent_token.h"
#include "server/daemon/commands/command.h"
#include "server/daemon/service.h"
#include "server/daemon/signals.h"
#include "server/node/local_node.h"
#include "server/store/state_lock.h"
#include "server/store/sweeper.h"

namespace gpujob::daemon {
namespace {

constexpr std::chrono::seconds kPatienceToJoin{30};
constexpr int kDiskThreads = 8;

// Apart from what a server in the same state folder would keep.
std::filesystem::path FolderOf(const Config& config) { return config.state / "agent"; }

// An agent serves other users, whatever its configuration says of listening.
absl::StatusOr<node::NodeOptions> NodeOptionsOf(const Config& config) {
  if (config.sandbox == node::SandboxPolicy::kPreferred)
    return absl::InvalidArgumentError("`node.sandbox` must be \"required\" for an agent");
  node::NodeOptions options = config.node;
  options.folder = FolderOf(config) / "node";
  options.sandbox = node::SandboxPolicy::kRequired;
  options.processes.offer_own_python = false;
  if (const char* name = std::getenv("SLURMD_NODENAME")) options.name = name;
  return options;
}

// What a user may store is the head's business.
absl::StatusOr<std::unique_ptr<store::Storage>> OpenCache(const Config& config) {
  v1::NodeLimits limits = config.limits;
  limits.set_storage_bytes(UINT64_MAX / 2);
  GPUJOB_ASSIGN_OR_RETURN(auto storage,
                          store::Storage::Open(FolderOf(config), config.storage,
                                               [=](std::string_view) { return limits; }));
  storage->AllowRemoval();
  return storage;
}

absl::Status Serve(const Config& config, const node::NodeOptions& options, const std::string& token,
                   os::EventLoop& loop, const std::stop_token& stop) {
  GPUJOB_ASSIGN_OR_RETURN(cluster::HeadClient head, cluster::HeadClient::Create(loop, token));
  GPUJOB_ASSIGN_OR_RETURN(const auto storage, OpenCache(config));
  const store::Sweeper sweeper(*storage, [](const absl::Status& failure) {
    spdlog::error("removing old blobs: {}", Message(failure));
  });
  ThreadPool pool(kDiskThreads);
  GPUJOB_ASSIGN_OR_RETURN(const auto node, node::StartLocalNode(options, loop, pool, *storage));

  absl::Status outcome;
  cluster::Agent::Options terms = {
      .dial = [&] { return head.Dial(); },
      .ended =
          [&](const absl::Status& status) {
            outcome = status;
            head.Close([&] { loop.Stop(); });
          },
      .welcomed = [](const std::string& name) { Announce("serving as node " + name); }};
  if (config.exit_when_idle)
    terms.patience = std::chrono::ceil<os::Clock::duration>(*config.exit_when_idle);
  cluster::Agent agent({loop, pool, *storage}, *node, std::move(terms));
  const std::stop_callback on_stop(stop, [&] { agent.Stop(); });
  TellSystemdReady();
  loop.Run();
  pool.Drain();
  return outcome;
}

}  // namespace

absl::Status EnrolAgent(const Invocation& invocation) {
  api::CaptureLibraryLogs();
  const std::filesystem::path folder = FolderOf(invocation.config);
  GPUJOB_ASSIGN_OR_RETURN(const store::StateLock lock, store::StateLock::Acquire(folder));
  GPUJOB_RETURN_IF_ERROR(AgentToken(folder, invocation.operands.front(), {}, {}).status());
  const bool as_service = invocation.config.state == kServiceState && SystemdRuns();
  fmt::print(stderr, "enrolled; `{}` now runs the head's jobs here\n",
             as_service ? "sudo systemctl start gpujobd-agent" : "gpujobd agent");
  return absl::OkStatus();
}

absl::Status ServeAsAgent(const Invocation& invocation) {
  const Config& config = invocation.config;
  GPUJOB_ASSIGN_OR_RETURN(const node::NodeOptions options, NodeOptionsOf(config));
  GPUJOB_ASSIGN_OR_RETURN(const UniqueFd signals, OpenSignals());
  api::CaptureLibraryLogs();
  spdlog::info("gpujobd {} is starting as an agent, with its state in {}", cluster::Release(),
               FolderOf(config).native());
  GPUJOB_ASSIGN_OR_RETURN(const store::StateLock lock, store::StateLock::Acquire(FolderOf(config)));
  GPUJOB_ASSIGN_OR_RETURN(const auto loop, os::EventLoop::Create());
  std::stop_source stop;
  const auto watch = loop->Watch(signals.get(), os::EventLoop::Until::kReadable, [&] {
    const int signal = ReadSignal(signals.get());
    if (signal == SIGTERM || signal == SIGINT) stop.request_stop();
  });

  // Meanwhile the loop hears signals.
  absl::StatusOr<std::string> token;
  std::jthread joining([&] {
    const auto patience = config.exit_when_idle.value_or(kPatienceToJoin);
    token = AgentToken(FolderOf(config), invocation.Flag("join"),
                       std::chrono::ceil<std::chrono::milliseconds>(patience), stop.get_token());
    loop->Stop();
  });
  loop->Run();
  joining.join();
  if (stop.stop_requested()) return absl::OkStatus();
  GPUJOB_RETURN_IF_ERROR(token.status());
  return Serve(config, options, *token, *loop, stop.get_token());
}

}  // namespace gpujob::daemon
