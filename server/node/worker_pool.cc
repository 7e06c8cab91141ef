#include "server/node/worker_pool.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <tuple>
#include <utility>

#include "common/status.h"

namespace gpujob::node {
namespace {

constexpr std::chrono::seconds kStartLimit{60};

bool IsReply(const internal::FromWorker& message) {
  return message.has_compilation() || message.has_result();
}

absl::Status PoolIsClosed() { return absl::AbortedError("the device is out of service"); }

// For a worker that went without being told to.
WorkerExit ExitBy(const absl::Status& cause, bool was_ready) {
  if (!was_ready) return WorkerExit::kFailedStart;
  return StopIn(cause) ? WorkerExit::kLimit : WorkerExit::kCrashed;
}

}  // namespace

WorkerPool::WorkerPool(os::EventLoop& loop, const Launcher& launcher, std::vector<Role> roles,
                       WorkerQuota quota, Witness witness)
    : loop_(loop), launcher_(launcher), quota_(std::move(quota)), witness_(std::move(witness)) {
  for (Role& role : roles) callings_.push_back({.role = std::move(role)});
  Expect(0);
}

WorkerPool::~WorkerPool() {
  // All exit at once, and then each is waited for.
  for (Worker& worker : workers_) worker.process->End();
}

void WorkerPool::Ask(Request request, const std::stop_token& stop) {
  if (stop.stop_requested()) return request.done(absl::CancelledError("cancelled"));
  if (closed_) return request.done(PoolIsClosed());
  Errand* errand = waiting_.emplace_back(std::make_unique<Errand>()).get();
  static_cast<Request&>(*errand) = std::move(request);
  errand->on_stop.emplace(stop, [this, errand] { OnStop(errand); });
  if (quota_.patience.count() > 0) {
    errand->patient = loop_.After(quota_.patience, [this, errand] {
      errand->patient.reset();
      Balance();
    });
  }
  Expect(errand->role);
}

void WorkerPool::Expect(size_t role) {
  callings_[role].wants_spares = true;
  callings_[role].last_asked = os::Clock::now();
  Balance();
}

void WorkerPool::Try(size_t role) {
  const auto proven = [&](const Worker& worker) { return worker.role == role && worker.ready; };
  callings_[role].on_trial = std::ranges::none_of(workers_, proven);
  Expect(role);
}

void WorkerPool::TryAfresh(size_t role) {
  const auto oldest = std::ranges::find_if(workers_, [&](const Worker& worker) {
    return worker.role == role && worker.spare() && worker.ready;
  });
  if (oldest != workers_.end()) Dismiss(*oldest, WorkerExit::kEvicted);
  callings_[role].on_trial = true;
  Expect(role);
}

void WorkerPool::Close() {
  closed_ = true;
  while (!waiting_.empty()) Finish(TakeWaiting(waiting_.begin()), PoolIsClosed());
  Balance();
}

void WorkerPool::Open() {
  closed_ = false;
  Expect(0);
}

void WorkerPool::Weigh(const std::map<pid_t, uint64_t>& bytes_of_worker) {
  bool changed = false;
  for (Worker& worker : workers_) {
    const auto measured = bytes_of_worker.find(worker.process->pid());
    if (!worker.idle() || measured == bytes_of_worker.end()) continue;
    // However large it is, it may stay if it is the only one.
    const uint64_t bytes = std::min(measured->second, quota_.idle_bytes);
    const uint64_t surplus = bytes - std::min(bytes, quota_.BytesOf(worker.role));
    changed |= std::exchange(worker.surplus_bytes, surplus) != surplus;
  }
  if (changed) Balance();
}

void WorkerPool::LeaveRoomFor(uint64_t bytes) {
  outside_bytes_ = bytes;
  Balance();
}

std::vector<Holder> WorkerPool::Holders() const {
  std::vector<Holder> holders;
  for (const Worker& worker : workers_) {
    holders.push_back(worker.holder);
    holders.back().pid = worker.process->pid();
  }
  return holders;
}

void WorkerPool::Interrupt(pid_t worker, const absl::Status& why) {
  const auto found = std::ranges::find_if(
      workers_, [&](const Worker& each) { return each.errand && each.process->pid() == worker; });
  if (found != workers_.end()) Abandon(*found, WorkerExit::kLimit, why);
}

PoolVitals WorkerPool::TakeVitals() const {
  PoolVitals vitals = counts_;
  for (const Worker& worker : workers_) {
    if (worker.errand) ++vitals.busy;
    if (worker.idle()) ++(worker.spare() ? vitals.spare : vitals.idle);
    if (worker.live() && !worker.ready) ++vitals.starting;
  }
  return vitals;
}

// A request that left the last spare alone takes it once none is to be kept.
void WorkerPool::Balance() {
  Assign();
  while (Resize()) Assign();
}

// Users with fewer workers at work go first, and then take turns, so that no backlog holds up
// another user. A request whose turn has come keeps its place, at the front, until it has a worker.
void WorkerPool::Assign() {
  const auto busy = [](const Worker& worker) { return worker.errand != nullptr; };
  auto rest = waiting_.begin();
  const auto rank = [&](const std::unique_ptr<Errand>& errand) {
    const auto busy_for_user = [&](const Worker& w) { return busy(w) && w.user == errand->user; };
    return std::tuple(std::ranges::count_if(workers_, busy_for_user) +
                          std::ranges::count(waiting_.begin(), rest, errand->user, &Errand::user),
                      last_served_[errand->user]);
  };
  for (uint64_t taken = std::ranges::count_if(workers_, busy);
       taken < quota_.most_busy && rest != waiting_.end() && !closed_; ++taken) {
    const auto next = std::ranges::min_element(rest, waiting_.end(), {}, rank);
    if (next == rest) ++rest;
    if (Worker* worker = AwaitsOwnWorker(**next) ? nullptr : IdleWorkerFor(**next)) {
      last_served_[(*next)->user] = os::Clock::now();
      Begin(*worker, TakeWaiting(next));
    } else {
      waiting_.splice(rest, waiting_, next);
    }
  }
}

bool WorkerPool::AwaitsOwnWorker(const Errand& errand) const {
  return errand.patient && std::ranges::any_of(workers_, [&](const Worker& worker) {
           return worker.errand && worker.role == errand.role && worker.user == errand.user &&
                  os::Clock::now() - worker.busy_since < quota_.patience;
         });
}

WorkerPool::Worker* WorkerPool::IdleWorkerFor(const Request& request) {
  Worker* spare = nullptr;
  int spares = 0;
  for (Worker& worker : workers_ | std::views::reverse) {
    if (!worker.idle() || worker.role != request.role) continue;
    if (worker.user == request.user) return &worker;
    if (!worker.spare()) continue;
    spare = &worker;
    ++spares;
  }
  const bool leaves_it = spares == 1 && callings_[request.role].has_spare &&
                         losses_.IsHabit(request.user, os::Clock::now());
  return leaves_it ? nullptr : spare;
}

std::unique_ptr<WorkerPool::Errand> WorkerPool::TakeWaiting(Errands::iterator place) {
  std::unique_ptr<Errand> errand = std::move(*place);
  waiting_.erase(place);
  errand->patient.reset();
  return errand;
}

void WorkerPool::Begin(Worker& worker, std::unique_ptr<Errand> errand) {
  const auto place = std::ranges::find(workers_, &worker, [](Worker& w) { return &w; });
  workers_.splice(workers_.end(), workers_, place);
  worker.user = errand->user;
  worker.holder = {.user = errand->user,
                   .due_bytes = errand->memory_bytes,
                   .busy = true,
                   .open_ended = errand->open_ended,
                   .limit_bytes = errand->limit_bytes};
  worker.errand = std::move(errand);
  worker.busy_since = os::Clock::now();
  if (worker.errand->message.has_execute()) {
    internal::ExecuteRequest& execute = *worker.errand->message.mutable_execute();
    if (std::exchange(worker.module_key, execute.module_key()) != execute.module_key()) {
      execute.set_module(std::string(worker.errand->module));
    }
  }
  if (worker.errand->taken) worker.errand->taken(*worker.process);
  worker.process->Send(worker.errand->message, worker.errand->fds);
  worker.deadline = loop_.After(worker.errand->time_limit, [this, &worker] {
    Abandon(worker, WorkerExit::kTimeout, absl::DeadlineExceededError("the time limit passed"));
  });
  if (worker.errand->started) worker.errand->started(*worker.process);
}

bool WorkerPool::Resize() {
  uint64_t busy = 0;
  uint64_t taken_bytes = outside_bytes_;
  Room bound;
  for (const Worker& worker : workers_) {
    if (worker.errand) ++busy;
    if (worker.errand) taken_bytes += worker.errand->memory_bytes;
    if (!worker.live() || worker.spare()) continue;
    ++bound.workers;
    bound.bytes += quota_.BytesOf(worker.role);
  }
  std::vector<RoleDemand> demands;
  demands.reserve(callings_.size());
  for (const Calling& calling : callings_) {
    demands.push_back({.spares = calling.wants_spares && !closed_ ? calling.role.spares : 0,
                       .on_trial = calling.on_trial});
  }
  for (const auto& errand : waiting_ | std::views::take(closed_ ? 0 : quota_.most_busy - busy)) {
    if (AwaitsOwnWorker(*errand)) continue;
    ++demands[errand->role].due;
    taken_bytes += errand->memory_bytes;
  }
  Allotment allotment = Allot(quota_, demands, bound, taken_bytes);

  bool spare_lost = false;
  for (size_t role = 0; role < callings_.size(); ++role) {
    const bool has_spare = allotment.unbound[role] > demands[role].due;
    if (std::exchange(callings_[role].has_spare, has_spare) && !has_spare) spare_lost = true;
  }
  Apply(std::move(allotment));
  return spare_lost;
}

// The room for others goes to users' own workers, the latest first, and then to spares that are
// more than their role needs.
void WorkerPool::Apply(Allotment allotment) {
  Room& room = allotment.others;
  std::vector<Worker*> unwanted_spares;
  for (Worker& worker : workers_) {
    if (!worker.spare()) continue;
    uint64_t& wanted = allotment.unbound[worker.role];
    if (wanted == 0) {
      unwanted_spares.push_back(&worker);
      continue;
    }
    --wanted;
    room.bytes -= std::min(room.bytes, worker.surplus_bytes);
  }
  const auto keep_if_room = [&](Worker& worker) {
    if (closed_ || !room.Take(quota_.BytesOf(worker.role) + worker.surplus_bytes))
      Dismiss(worker, WorkerExit::kEvicted);
  };
  for (Worker& worker : workers_ | std::views::reverse) {
    if (worker.idle() && !worker.spare()) keep_if_room(worker);
  }
  for (Worker* spare : unwanted_spares) keep_if_room(*spare);
  for (size_t role = 0; role < callings_.size(); ++role)
    StartWorkers(role, allotment.unbound[role]);
}

void WorkerPool::StartWorkers(size_t role, uint64_t count) {
  absl::Status spawned;
  for (; count > 0 && spawned.ok(); --count) spawned = Spawn(role);
  if (spawned.ok()) return;
  ++counts_.exits.at(static_cast<size_t>(WorkerExit::kFailedStart));
  // Later, since it ends an errand, and that may call the pool.
  callings_[role].start_failure =
      loop_.After({}, [this, role, spawned] { OnStartFailed(role, spawned); });
}

absl::Status WorkerPool::Spawn(size_t role) {
  ++counts_.starts;
  std::list<Worker> added(1);
  Worker& worker = added.front();
  worker.role = role;
  worker.holder = {.due_bytes = quota_.BytesOf(role)};
  GPUJOB_ASSIGN_OR_RETURN(
      worker.process,
      WorkerProcess::Start(
          loop_, launcher_, callings_[role].role,
          {.message = std::bind_front(&WorkerPool::OnMessage, this, std::ref(worker)),
           .gone = std::bind_front(&WorkerPool::OnGone, this, std::ref(worker))}));
  worker.deadline = loop_.After(kStartLimit, [this, &worker] {
    Dismiss(worker, WorkerExit::kFailedStart);
    OnStartFailed(worker.role, absl::InternalError("it was not ready within a minute"));
  });
  workers_.splice(workers_.end(), added);
  return absl::OkStatus();
}

void WorkerPool::OnMessage(Worker& worker, internal::FromWorker message) {
  if (!worker.errand) {
    if (std::exchange(worker.ready, true)) {
      Dismiss(worker, WorkerExit::kCrashed);  // It spoke out of turn.
    } else {
      Rest(worker);
      callings_[worker.role].on_trial = false;
      if (witness_) witness_(worker.role, message.ready());
    }
    return Balance();
  }
  if (!IsReply(message)) {
    if (worker.errand->progress) worker.errand->progress(message);
    return;
  }
  if (message.spent()) {
    Lose(worker, WorkerExit::kSpent);
  } else {
    Rest(worker);
  }
  Finish(std::move(worker.errand), std::move(message));
}

void WorkerPool::Rest(Worker& worker) {
  worker.holder = {.due_bytes = quota_.BytesOf(worker.role)};
  worker.deadline = loop_.After(quota_.idle_time, [this, &worker] {
    Calling& calling = callings_[worker.role];
    if (os::Clock::now() - calling.last_asked >= quota_.idle_time) calling.wants_spares = false;
    if (worker.spare() && calling.wants_spares) return Rest(worker);
    Dismiss(worker, WorkerExit::kIdle);
  });
}

void WorkerPool::OnGone(Worker& worker, const absl::Status& cause) {
  const bool was_ready = worker.ready;
  const size_t role = worker.role;
  const WorkerExit exit = ExitBy(cause, was_ready);
  worker.errand ? Lose(worker, exit) : Dismiss(worker, exit);
  std::unique_ptr<Errand> errand = std::move(worker.errand);
  workers_.remove_if([&](const Worker& other) { return &other == &worker; });
  if (errand) return Finish(std::move(errand), cause);
  if (cause.ok()) return;
  if (!was_ready) return OnStartFailed(role, cause);
  spdlog::warn("an idle worker ended: {}", Message(cause));
  Balance();
}

// Each failure costs an errand, so a worker that cannot start is not tried for ever.
void WorkerPool::OnStartFailed(size_t role, const absl::Status& cause) {
  if (role == 0) spdlog::error("starting a worker: {}", Message(cause));
  callings_[role].wants_spares = false;
  callings_[role].on_trial = false;
  const bool excused = witness_ && witness_(role, cause);
  const auto first = std::ranges::find(waiting_, role, &Errand::role);
  if (excused || first == waiting_.end()) return Balance();
  Finish(TakeWaiting(first), absl::FailedPreconditionError(Message(cause)));
}

void WorkerPool::OnStop(const Errand* errand) {
  const absl::Status cancelled = absl::CancelledError("cancelled");
  for (Worker& worker : workers_) {
    if (worker.errand.get() == errand) return Abandon(worker, WorkerExit::kCancelled, cancelled);
  }
  Finish(TakeWaiting(std::ranges::find(waiting_, errand, &std::unique_ptr<Errand>::get)),
         cancelled);
}

void WorkerPool::Dismiss(Worker& worker, WorkerExit cause) {
  if (!std::exchange(worker.dismissed, true)) ++counts_.exits.at(static_cast<size_t>(cause));
  worker.process->End();
}

// A role without spares starts a worker for each request anyway.
void WorkerPool::Lose(Worker& worker, WorkerExit cause) {
  worker.deadline = {};
  Dismiss(worker, cause);
  if (callings_[worker.role].role.spares > 0) losses_.Record(*worker.user, os::Clock::now());
}

void WorkerPool::Abandon(Worker& worker, WorkerExit cause, const absl::Status& why) {
  Lose(worker, cause);
  Finish(std::move(worker.errand), why);
}

void WorkerPool::Finish(std::unique_ptr<Errand> errand,
                        absl::StatusOr<internal::FromWorker> reply) {
  errand->on_stop.reset();
  errand->done(std::move(reply));
  Balance();
}

}  // namespace gpujob::node
