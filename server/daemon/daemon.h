#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/thread_pool.h"
#include "server/api/server.h"
#include "server/cluster/hub.h"
#include "server/cluster/slurm/allocator.h"
#include "server/daemon/account.h"
#include "server/daemon/config.h"
#include "server/daemon/control.h"
#include "server/daemon/idle_watch.h"
#include "server/jobs/blob_desk.h"
#include "server/jobs/job_desk.h"
#include "server/metrics/endpoint.h"
#include "server/metrics/exporter.h"
#include "server/node/node.h"
#include "server/os/event_loop.h"
#include "server/store/state_lock.h"
#include "server/store/storage.h"
#include "server/store/sweeper.h"

namespace gpujob::daemon {

// Has the contract of node::StartLocalNode.
using StartNode = std::function<absl::StatusOr<std::unique_ptr<node::Node>>(
    const node::NodeOptions&, os::EventLoop&, ThreadPool&, store::Storage&)>;

// Puts the parts together, and starts and stops them in order. It belongs to the loop's thread, and
// the loop must not run again once it is gone.
class Daemon {
 public:
  // `config` has been completed.
  Daemon(Config config, os::EventLoop& loop);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon() { pool_.Drain(); }

  // Starts up, and runs the loop until the daemon has stopped.
  absl::Status Serve(const StartNode& start_node);

  // These are for the loop's callbacks. Asking again changes nothing.
  void Stop(std::string_view why);
  void StopWhenIdle(os::Clock::duration patience);

  // With the real port, once the loop runs.
  const ListenAddress& address() const { return *config_.listen; }

 private:
  absl::Status OpenState();
  absl::Status OpenNodes(const StartNode& start_node);
  void StartSlurm();
  absl::Status Listen();
  absl::Status ServeMetrics();
  std::vector<std::string> WelcomeUsers() const;
  jobs::Terms TermsOf(std::string_view user) const;

  // From the administrator's commands.
  void Obey(const std::string& order, ControlSocket::Reply reply);
  void ReloadUsers(ControlSocket::Reply reply);
  void DismissRevoked();
  void ReviewAgents();

  Config config_;
  os::EventLoop& loop_;
  const std::string account_ = AccountName();
  bool stopping_ = false;

  // Each may use those above it.
  std::optional<store::StateLock> lock_;
  std::optional<users::Roster> roster_;
  users::AuditLog audit_;
  const jobs::TermsOf terms_of_ = std::bind_front(&Daemon::TermsOf, this);
  std::unique_ptr<store::Storage> storage_;
  std::optional<store::Sweeper> sweeper_;
  metrics::Exporter exporter_;
  ThreadPool pool_;
  std::unique_ptr<node::Node> node_;  // Null if only agents run jobs.
  std::optional<jobs::JobDesk> jobs_;
  std::optional<cluster::Hub> hub_;
  std::optional<cluster::Allocator> allocator_;
  std::optional<jobs::BlobDesk> blobs_;
  std::unique_ptr<metrics::Endpoint> metrics_;
  std::unique_ptr<api::Server> server_;
  std::unique_ptr<ControlSocket> control_;
  std::optional<IdleWatch> idle_watch_;
};

}  // namespace gpujob::daemon
