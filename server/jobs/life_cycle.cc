#include "server/jobs/life_cycle.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "common/shader.h"
#include "common/status.h"
#include "common/work.h"
#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"
#include "server/jobs/result.h"

namespace gpujob::jobs {
namespace {

constexpr double kKernelTimeoutSeconds = 60;
constexpr double kProcessTimeoutSeconds = 600;
constexpr std::chrono::seconds kSaveRetryPeriod{1};
constexpr const char* kServerStopped = "the server stopped";

std::string Interruption(std::string_view event) {
  return fmt::format("{} while the job ran; run it again, or ask for retries", event);
}

void NoteRetry(std::string_view event, JobRecord& record) {
  internal::PassResult retry;
  retry.add_notes(fmt::format("{} while the job ran; this is attempt {} of {}", event,
                              record.attempt(), record.spec().limits().retries() + 1));
  record.Add(retry);
}

double UsualTimeout(const v1::JobSpec& spec) {
  if (spec.limits().timeout_seconds() > 0) return spec.limits().timeout_seconds();
  return spec.has_kernels() ? kKernelTimeoutSeconds : kProcessTimeoutSeconds;
}

// A job's later passes stay with the model of its first, unless each has a subgroup size of its
// own.
Wish WishOf(const v1::JobSpec& spec, const v1::Job& job, bool is_first) {
  const v1::Placement& placement = spec.placement();
  const bool as_asked = is_first || spec.has_subgroup_sweep() || !job.has_device() ||
                        job.device().kind() == v1::Device::CPU ||
                        placement.device() == job.device().id();
  return {.device = as_asked ? placement.device() : job.device().name(),
          .shader = IsShader(spec),
          .subgroup_size = placement.subgroup_size(),
          .size_is_optional = spec.has_subgroup_sweep()};
}

void LogOutcome(const v1::Job& job) {
  spdlog::log(job.outcome() == v1::SERVICE_ERROR ? spdlog::level::err : spdlog::level::info,
              "job {}: {} after {:.1f} ms: user {}, device {}, {}{}{}", job.id(),
              absl::AsciiStrToLower(v1::Outcome_Name(job.outcome())), job.timings().total_ms(),
              job.user(), job.has_device() ? job.device().id() : "none", job.title(),
              job.error().empty() ? "" : ": ", job.error());
}

}  // namespace

LifeCycle::LifeCycle(const Services& services, JobRecord record, Mode mode,
                     std::function<void()> gone)
    : services_(services),
      record_(std::move(record)),
      mode_(mode),
      gone_(std::move(gone)),
      ticket_(services.scheduler.Join(record_.job().user(), *this)) {}

LifeCycle::Stage LifeCycle::stage() const {
  if (ended_) return Stage::kEnded;
  if (queued_at_) return Stage::kQueued;
  return executable_ ? Stage::kRunning : Stage::kCompiling;
}

void LifeCycle::Begin(std::string request_id) {
  spdlog::debug("job {}: accepted from user {}", record_.job().id(), record_.job().user());
  accepting_ = true;
  record_.Accept(std::move(request_id), [this, self = shared_from_this()](const auto& status) {
    accepting_ = false;
    in_store_ = status.ok();
    if (!in_store_) return End({});
    if (suspended_) Suspend();
  });
  NextPass();
}

void LifeCycle::Resume() {
  if (OutOfRetries()) {
    End({v1::INTERRUPTED, Interruption(kServerStopped)});
    return;
  }
  spdlog::info("job {}: taken up again after a restart", record_.job().id());
  if (record_.attempt() > 1) NoteRetry(kServerStopped, record_);
  NextPass();
}

void LifeCycle::Cancel() { End({v1::CANCELLED}); }

absl::Status LifeCycle::SendInput(v1::DebuggerInput input) {
  if (ended_) return absl::OkStatus();
  if (record_.spec().debug().interactive()) return input_.Push(std::move(input));
  return absl::FailedPreconditionError(
      fmt::format("job {} has no interactive debugger", record_.job().id()));
}

void LifeCycle::Suspend() {
  suspended_ = true;
  if (accepting_) return;  // Until that commit is over, the job cannot be promised to go on.
  if (!ending_ && passes_attempted_ == 0) record_.TakeBackStart();
  End(OutOfRetries() ? Ending{v1::INTERRUPTED, Interruption(kServerStopped)} : Ending{});
}

bool LifeCycle::OutOfRetries() const {
  return record_.job().attempts() > record_.spec().limits().retries();
}

void LifeCycle::NextPass() {
  Step step = mode_(record_.spec(), results_);
  amend_ = std::move(step.amend);
  booked_ = nullptr;
  if (step.foregone) return ClosePass(*std::move(step.foregone));
  if (!step.pass) return Conclude(std::move(step.closing));
  suspended_ ? Suspend() : Place(*std::move(step.pass));
}

// A pass may end within the call that began it, so a long job lets go of the stack now and then.
void LifeCycle::GoOn() {
  constexpr size_t kPassesAtOnce = 16;
  if (results_.size() % kPassesAtOnce != 0) return NextPass();
  services_.loop.Post([this, self = shared_from_this()] {
    if (!ending_) NextPass();
  });
}

void LifeCycle::Place(internal::Pass pass) {
  SetTerms(pass);
  const v1::Device* too_small = wish_.larger_than;
  wish_ = WishOf(pass.spec(), record_.job(), results_.empty());
  wish_.larger_than = too_small;
  demand_ = {.user = pass.user(),
             .exclusive = pass.spec().placement().exclusive(),
             .time_limit = std::chrono::duration_cast<os::Clock::duration>(
                 std::chrono::duration<double>(pass.spec().limits().timeout_seconds())),
             .tools = ToolsWanted(pass)};
  record_.SetPass(findings::CheckOf(pass.target().tool()), pass.step());
  const absl::StatusOr<const v1::Device*> booked =
      services_.scheduler.Book(ticket_, wish_, demand_);
  if (absl::IsNotFound(booked.status())) {
    internal::PassResult unplaced;
    unplaced.set_rejection(Message(booked.status()));
    return ClosePass(std::move(unplaced));
  }
  if (!booked.ok()) return ClosePass(booked.status());
  booked_ = *booked;
  if (booked_ == nullptr) {
    queued_at_ = os::Clock::now();
    return;
  }
  record_.SetDevice(*booked_);
  Prepare(std::move(pass), std::bind_front(&LifeCycle::OnPrepared, shared_from_this()));
}

// The mode is pure, so it plans the same pass once more.
void LifeCycle::PlaceAgain() {
  if (ending_) return End(*ending_);
  LeaveQueue();
  record_.StopWaiting();
  if (passes_attempted_ == 0) record_.TakeBackStart();
  NextPass();
}

void LifeCycle::OnDisplaced() {
  services_.loop.Post(std::bind_front(&LifeCycle::PlaceAgain, shared_from_this()));
}

void LifeCycle::SetTerms(internal::Pass& pass) const {
  const v1::NodeLimits allowed = services_.terms_of(record_.job().user()).limits;
  if (record_.spec().limits().timeout_seconds() == 0) {
    pass.mutable_spec()->mutable_limits()->set_timeout_seconds(
        std::min(UsualTimeout(pass.spec()), allowed.timeout_seconds()));
  }
  pass.set_user(record_.job().user());
  pass.set_job_id(record_.job().id());
  pass.set_attempt(record_.attempt());
  pass.set_gpu_memory_bytes(allowed.gpu_memory_bytes());
  pass.set_host_memory_bytes(allowed.host_memory_bytes());
  pass.set_stdout_bytes(allowed.stdout_bytes());
  pass.set_folder_bytes(allowed.folder_bytes());
  pass.set_folder_files(allowed.folder_files());
}

void LifeCycle::Prepare(internal::Pass pass, node::Done<node::Prepared> done) {
  pass.mutable_target()->set_model(booked_->name());
  with_node_ = true;
  node::Node& home = *services_.scheduler.fleet().members().at(demand_.home).node;
  home.Prepare(std::move(pass), *this, stop_.get_token(), std::move(done));
}

void LifeCycle::Conclude(internal::PassResult closing) {
  record_.Add(closing);
  if (findings::HasError(record_.job().findings()) || EndedBadly(record_.job().process())) {
    return End({v1::FAILED});
  }
  std::string missed = MissedChecks(record_.spec(), record_.job());
  End({missed.empty() ? v1::SUCCEEDED : v1::SERVICE_ERROR, std::move(missed)});
}

void LifeCycle::OnPrepared(absl::StatusOr<node::Prepared> prepared) {
  with_node_ = false;
  if (node::IsLost(prepared.status())) return PlaceAgain();
  if (!prepared.ok()) return ClosePass(prepared.status());
  if (!prepared->executable) {
    const auto& found = prepared->result.findings();
    wish_.larger_than = booked_;
    const bool fits_elsewhere =
        std::ranges::count(found, findings::kOutOfMemory, &v1::Finding::kind) > 0 &&
        services_.scheduler.fleet().Knows(wish_);
    return fits_elsewhere ? PlaceAgain() : ClosePass(std::move(prepared->result));
  }

  if (std::exchange(reported_, true)) prepared->result.clear_findings();
  record_.Add(prepared->result);
  if (ending_) return End(*ending_);
  executable_ = std::move(prepared->executable);
  demand_.memory = executable_->Memory();
  record_.SetQueued();
  queued_at_ = os::Clock::now();
  services_.scheduler.Enqueue(ticket_, demand_);
}

// The attempt is committed first, so that a crash can never make it start twice.
void LifeCycle::OnTurn(const v1::Device& device, NodeId node) {
  booked_ = &device;
  record_.Start(device, [this, node, self = shared_from_this()](const absl::Status& status) {
    if (!status.ok()) End({v1::SERVICE_ERROR, Message(status)});
    if (!ending_) Execute(node);
  });
}

void LifeCycle::Execute(NodeId node) {
  CountTimeQueued();
  executed_at_ = os::Clock::now();
  if (!services_.scheduler.fleet().members().contains(node)) return PlaceAgain();
  if (std::exchange(demand_.home, node) != node) {
    internal::Pass pass = *mode_(record_.spec(), results_).pass;
    SetTerms(pass);
    return Prepare(std::move(pass), std::bind_front(&LifeCycle::OnMoved, shared_from_this()));
  }
  record_.OpenTally();
  ++passes_attempted_;
  with_node_ = true;
  const std::shared_ptr<node::Executable> executable = executable_;
  executable->Execute(booked_->id(), *this, stop_.get_token(),
                      std::bind_front(&LifeCycle::OnExecuted, shared_from_this()));
}

// The pass has been prepared again, on the node that had a device free for it.
void LifeCycle::OnMoved(absl::StatusOr<node::Prepared> prepared) {
  if (!prepared.ok() || !prepared->executable) return OnPrepared(std::move(prepared));
  with_node_ = false;
  if (ending_) return End(*ending_);
  v1::Timings& timings = record_.timings();
  timings.set_compile_ms(timings.compile_ms() + prepared->result.timings().compile_ms());
  executable_ = std::move(prepared->executable);
  Execute(demand_.home);
}

void LifeCycle::OnExecuted(absl::StatusOr<internal::PassResult> result) {
  with_node_ = false;
  record_.CloseTally();
  if (ending_) return ClosePass(std::move(result));
  if (absl::IsAborted(result.status())) {
    --passes_attempted_;
    return PlaceAgain();
  }
  if (!node::IsLost(result.status())) return ClosePass(std::move(result));
  if (OutOfRetries()) {
    ending_ = {v1::INTERRUPTED, Interruption(Message(result.status()))};
    return ClosePass(std::move(result));
  }
  input_.Disconnect();
  record_.BeginNextAttempt();
  passes_attempted_ = 0;
  NoteRetry(Message(result.status()), record_);
  PlaceAgain();
}

void LifeCycle::ClosePass(absl::StatusOr<internal::PassResult> result) {
  const std::shared_ptr<LifeCycle> self = shared_from_this();
  wish_.larger_than = nullptr;
  reported_ = false;
  input_.Disconnect();
  LeaveQueue();
  if (result.ok() && amend_) {
    if (booked_ != nullptr) *result->mutable_device() = *booked_;
    amend_(*result);
  }
  result.ok() ? record_.Add(*result) : record_.KeepPreviews();
  if (result.ok()) *held_back_.mutable_findings() = result->vague();
  // The server's stop came too late to cost this pass anything.
  const bool cancelled = ending_ && ending_->outcome == v1::CANCELLED;
  if (result.ok() && suspended_ && in_store_ && !cancelled) ending_.reset();
  if (ending_) {
    End(*ending_);
  } else if (!result.ok()) {
    End({v1::SERVICE_ERROR, Message(result.status())});
  } else if (!result->rejection().empty()) {
    End({v1::REJECTED, result->rejection()});
  } else if (result->timed_out()) {
    End({v1::TIMED_OUT});
  } else {
    results_.push_back(*std::move(result));
    GoOn();
  }
}

void LifeCycle::CountTimeQueued() {
  if (!queued_at_) return;
  record_.timings().set_queue_ms(record_.timings().queue_ms() + os::MillisecondsSince(*queued_at_));
  queued_at_.reset();
}

void LifeCycle::LeaveQueue() {
  CountTimeQueued();
  executable_.reset();
  if (services_.scheduler.Release(ticket_)) record_.timings().set_device_shared(true);
}

void LifeCycle::End(Ending ending) {
  const std::shared_ptr<LifeCycle> self = shared_from_this();
  if (!ending_) ending_ = std::move(ending);
  // The node may also be compiling for passes to come.
  const bool with_node = with_node_;
  stop_.request_stop();
  if (with_node) return;
  if (std::exchange(ended_, true)) return;
  LeaveQueue();
  if (!in_store_ || ending_->outcome == v1::OUTCOME_UNSPECIFIED) {
    record_.log()->Break(absl::UnavailableError(
        fmt::format("the server is stopping; job {} goes on when it is back", record_.job().id())));
    Leave();
    return;
  }
  record_.Add(held_back_);
  record_.Finish(ending_->outcome, ending_->error, std::bind_front(&LifeCycle::OnSaved, self));
  if (services_.witness) {
    services_.witness(record_.spec(), record_.log()->all().events().rbegin()->finished());
  }
}

// While the disk fails, the result is served from memory.
void LifeCycle::OnSaved(const absl::Status& status) {
  if (status.ok()) LogOutcome(record_.job());
  if (status.ok() || !in_store_ || suspended_) {
    Leave();
    return;
  }
  save_timer_ = services_.loop.After(kSaveRetryPeriod, [this] {
    record_.SaveAgain(std::bind_front(&LifeCycle::OnSaved, shared_from_this()));
  });
}

void LifeCycle::Leave() {
  services_.scheduler.Leave(ticket_);
  gone_();
}

}  // namespace gpujob::jobs
