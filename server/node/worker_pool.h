#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/node/losses.h"
#include "server/node/memory_use.h"
#include "server/node/node.h"
#include "server/node/worker_process.h"
#include "server/node/worker_quota.h"

namespace gpujob::node {

// The workers of one device, or the compilers. A worker starts as a spare for one role, belongs to
// the first user whom it serves, and stays for that user's next requests. It never serves another.
// A user whose requests keep ending workers leaves a role's last spare to the others.
// Lives on the event loop.
class WorkerPool {
 public:
  struct Request {
    std::string user;
    // An index into the pool's roles.
    size_t role = 0;
    internal::ToWorker message;
    // For an ExecuteRequest, and valid until `done`. It is sent only to a worker that lacks it.
    std::string_view module;
    // Open until `done`.
    std::vector<int> fds;
    // Of the device's memory, the worker's own included.
    uint64_t memory_bytes = 0;
    // As in Holder.
    bool open_ended = false;
    uint64_t limit_bytes = 0;
    // From when a worker takes it.
    os::Clock::duration time_limit;
    // These three are optional, and must not call the pool. The process is valid until `done`.
    // `taken` runs before the worker is sent the message, and `started` after.
    std::function<void(WorkerProcess&)> taken;
    std::function<void(WorkerProcess&)> started;
    std::function<void(const internal::FromWorker&)> progress;
    // Runs once, with the reply. DEADLINE_EXCEEDED and CANCELLED do not wait for the worker to end.
    // FAILED_PRECONDITION means that no worker could be started, and ABORTED that the pool is
    // closed.
    Done<internal::FromWorker> done;
  };

  // Hears how each start of a worker went. A failure costs the role's first waiting request,
  // unless the witness returns true; it must then see to it that they do not wait for ever.
  using Witness = std::function<bool(size_t role, const absl::StatusOr<internal::Ready>&)>;

  // Starts the first role's spares. The launcher must outlive the pool.
  WorkerPool(os::EventLoop& loop, const Launcher& launcher, std::vector<Role> roles,
             WorkerQuota quota, Witness witness = nullptr);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  void Ask(Request request, const std::stop_token& stop);

  // Requests for this role are likely, so it gets its spares.
  void Expect(size_t role);
  // The same, and a worker is started for the witness's sake even if the role has no spares.
  void Try(size_t role);
  // Likewise, even if the role has shown before that it works.
  void TryAfresh(size_t role);

  // While it is closed it takes no request, keeps no idle worker, and starts only those on trial.
  void Close();
  void Open();

  // So much of the device's memory is in use beyond what requests have said.
  void LeaveRoomFor(uint64_t bytes);
  // What idle workers were measured at, which counts where it is more than they are reckoned at.
  void Weigh(const std::map<pid_t, uint64_t>& bytes_of_worker);
  // Every worker, those that are starting or ending included.
  std::vector<Holder> Holders() const;
  // Ends this worker's request, if it has one, with `why`.
  void Interrupt(pid_t worker, const absl::Status& why);

  const WorkerQuota& quota() const { return quota_; }
  PoolVitals TakeVitals() const;

 private:
  struct Errand : Request {
    std::optional<std::stop_callback<std::function<void()>>> on_stop;
    // Until it has a worker, or has waited out the quota's patience.
    std::optional<os::EventLoop::Handle> patient;
  };

  using Errands = std::list<std::unique_ptr<Errand>>;

  struct Calling {
    Role role;
    // False once requests have stopped coming, and after a failed start, until the next request.
    bool wants_spares = false;
    bool on_trial = false;
    // There is room for a spare beside the workers that waiting requests are to have.
    bool has_spare = false;
    os::Clock::time_point last_asked;
    os::EventLoop::Handle start_failure;
  };

  struct Worker {
    bool live() const { return !process->ending(); }
    bool idle() const { return live() && ready && !errand; }
    bool spare() const { return live() && !user; }

    std::unique_ptr<WorkerProcess> process;
    size_t role = 0;
    bool ready = false;
    bool dismissed = false;
    std::optional<std::string> user;
    std::string module_key;  // Of its latest ExecuteRequest.
    std::unique_ptr<Errand> errand;
    os::Clock::time_point busy_since;
    // A worker that ends in an errand holds its memory until it has gone.
    Holder holder;
    // Beyond the reckoning, when it was last measured while idle.
    uint64_t surplus_bytes = 0;
    // For its start, its errand or its idleness, whichever it is at.
    os::EventLoop::Handle deadline;
  };

  // Hands out errands, then starts and ends workers to suit. Follows every change.
  void Balance();
  void Assign();
  bool AwaitsOwnWorker(const Errand& errand) const;
  Worker* IdleWorkerFor(const Request& request);
  std::unique_ptr<Errand> TakeWaiting(Errands::iterator place);
  void Begin(Worker& worker, std::unique_ptr<Errand> errand);
  // Returns whether a role has lost its room for a spare.
  bool Resize();
  void Apply(Allotment allotment);
  void StartWorkers(size_t role, uint64_t count);
  absl::Status Spawn(size_t role);

  void OnMessage(Worker& worker, internal::FromWorker message);
  void OnGone(Worker& worker, const absl::Status& cause);
  void OnStartFailed(size_t role, const absl::Status& cause);
  void OnStop(const Errand* errand);
  void Rest(Worker& worker);
  // The first cause is the one that counts.
  void Dismiss(Worker& worker, WorkerExit cause);
  // Dismisses a worker over its errand.
  void Lose(Worker& worker, WorkerExit cause);
  void Abandon(Worker& worker, WorkerExit cause, const absl::Status& why);
  void Finish(std::unique_ptr<Errand> errand, absl::StatusOr<internal::FromWorker> reply);

  os::EventLoop& loop_;
  const Launcher& launcher_;
  std::vector<Calling> callings_;
  WorkerQuota quota_;
  Witness witness_;
  std::list<Worker> workers_;  // The latest to have worked come last.
  Errands waiting_;
  std::map<std::string, os::Clock::time_point> last_served_;
  Losses losses_;
  PoolVitals counts_;  // Of starts and exits.
  uint64_t outside_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace gpujob::node
