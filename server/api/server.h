#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/thread_pool.h"
#include "server/api/caller.h"
#include "server/cluster/hub.h"
#include "server/jobs/blob_desk.h"
#include "server/jobs/job_desk.h"
#include "server/metrics/call_counts.h"
#include "server/os/event_loop.h"
#include "server/users/audit_log.h"
#include "server/users/roster.h"

namespace gpujob::api {

// What answers the calls. It must outlive the server.
struct Backend {
  os::EventLoop& loop;
  ThreadPool& pool;
  jobs::JobDesk& jobs;
  const jobs::BlobDesk& blobs;
  cluster::Hub& hub;
  users::Roster& roster;
  users::AuditLog& audit;
  const jobs::TermsOf& terms_of;
  const metrics::CallCounts& counts;

  void Audit(const Identity& caller, std::string_view action, std::string_view subject) const {
    audit.Record({.who = caller.user, .from = caller.from, .action = action, .subject = subject});
  }
};

// Where and how a server listens.
struct Door {
  // In gRPC's form: "unix:PATH", percent-encoded, or "HOST:PORT".
  std::string address;
  // Set if only this account can reach the address, so that no call needs a token.
  std::optional<std::string> owner;
  // Both empty for no TLS. They are read again each minute, so a renewal needs no restart.
  std::filesystem::path certificate;
  std::filesystem::path key;
};

// gpujob.v1, health and reflection on one address. It belongs to the event loop, and must have
// stopped before it is destroyed.
class Server {
 public:
  virtual ~Server() = default;

  // Meaningful only for TCP.
  virtual int port() const = 0;

  // Whether a call to gpujob.v1 was open at any time since this was last asked.
  virtual bool TakeActivity() = 0;

  // Breaks off the open calls whose tokens no longer hold. It also does so once a second.
  virtual void Recheck() = 0;

  // Stops listening, gives open calls a moment to end, and then breaks them off.
  virtual void Stop(std::function<void()> stopped) = 0;
};

absl::StatusOr<std::unique_ptr<Server>> StartServer(const Backend& backend, const Door& door);

}  // namespace gpujob::api
