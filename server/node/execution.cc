#include "server/node/execution.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "common/status.h"
#include "server/findings/checks.h"
#include "server/findings/kinds.h"
#include "server/findings/refine.h"
#include "server/findings/report.h"
#include "server/node/pass_files.h"
#include "server/node/printer.h"
#include "server/node/settlement.h"
#include "server/node/tool_status.h"

namespace gpujob::node {
namespace {

using internal::PassResult;

// For a program's files, on their way in and out. Its worker keeps the limit on the rest.
constexpr double kFolderSeconds = 120;

constexpr int kProfilerTries = 3;
constexpr int kMostPreviews = 200;
constexpr uint64_t kMostDebuggerBytes = uint64_t{2} << 20;

// Kept alive by the callback that it waits for.
class Execution : public std::enable_shared_from_this<Execution> {
 public:
  Execution(const Services& services, std::shared_ptr<const BoundPass> pass, WorkerPool& workers,
            PassIo& io, std::stop_token stop, Done<PassResult> done)
      : services_(services),
        pass_(std::move(pass)),
        plan_(pass_->request.plan()),
        tool_(pass_->terms.tool),
        workers_(workers),
        io_(io),
        stop_(std::move(stop)),
        done_(std::move(done)),
        printer_(services.loop, io, pass_->request.stdout_bytes()) {}

  void Start() {
    WithFiles([this] { return PassFiles::Open(pass_->request, pass_->user, services_.storage); },
              std::bind_front(&Execution::Ask, shared_from_this()));
  }

 private:
  // A small job has no files, and stays on the loop.
  void WithFiles(auto work, auto then) {
    if (PassFiles::AnyIn(pass_->request) || PassFiles::AnyIn(result_)) {
      return services_.OffLoop(std::move(work), std::move(then));
    }
    then(work());
  }

  void Ask(absl::StatusOr<PassFiles> files) {
    if (absl::IsOutOfRange(files.status())) {
      result_.set_rejection(Message(files.status()));
      return done_(std::move(result_));
    }
    if (!files.ok()) return done_(files.status());
    files_ = *std::move(files);
    Request();
  }

  void Request() {
    WorkerPool::Request request = {
        .user = pass_->user,
        .role = pass_->role,
        .fds = files_.Descriptors(),
        .memory_bytes = pass_->memory.bytes,
        .open_ended = pass_->terms.process,
        .limit_bytes = pass_->memory_limit,
        .time_limit = std::chrono::duration_cast<os::Clock::duration>(std::chrono::duration<double>(
            pass_->request.timeout_seconds() + (pass_->terms.process ? kFolderSeconds : 0))),
        .taken = [this](WorkerProcess& worker) { OnTaken(worker); },
        .started = [this](WorkerProcess& worker) { OnStarted(worker); },
        .progress = [this](const auto& message) { OnProgress(message); },
        .done = std::bind_front(&Execution::OnReply, shared_from_this())};
    *request.message.mutable_execute() = pass_->request;
    request.module = pass_->compiled->module_bytes;
    workers_.Ask(std::move(request), stop_);
  }

  // Once it has the request, the worker may be done with it before this thread runs again.
  void OnTaken(WorkerProcess& worker) {
    worker.LimitMemory(pass_->host_memory_bytes);
    queue_ms_ = os::MillisecondsSince(begun_);
  }

  void OnStarted(WorkerProcess& worker) {
    Enter(pass_->request.report_phases() ? v1::UPLOADING : v1::RUNNING);
    if (!pass_->request.debug().interactive()) return;
    io_.ListenForInput([&worker](const v1::DebuggerInput& input) {
      internal::ToWorker message;
      *message.mutable_input() = input;
      worker.Send(message);
    });
  }

  void OnProgress(const internal::FromWorker& message) {
    if (message.has_printed()) {
      printer_.Add(Stream::kOut, message.printed());
    } else if (message.has_printed_error()) {
      printer_.Add(Stream::kErr, message.printed_error());
    } else if (message.has_finding()) {
      Preview(message.finding());
    } else if (message.has_debugger()) {
      OnDebugger(message.debugger());
    } else if (message.has_launch() && !pass_->terms.process) {
      in_reference_ = plan_.has_reference() && message.launch() == plan_.launches_size();
      launch_ = std::clamp(message.launch(), 0, plan_.launches_size() - 1);
    } else if (message.phase() > phase_ && message.phase() <= v1::DOWNLOADING) {
      Enter(message.phase());
    }
  }

  // Those that a later pass may yet replace are not shown.
  void Preview(const v1::Finding& finding) {
    if (pass_->terms.optional || found_.size() >= kMostPreviews) return;
    *found_.Add() = finding;
    if (!findings::IsVague(finding)) io_.OnFinding(finding);
  }

  void OnDebugger(v1::DebuggerOutput output) {
    const bool had_room = debugger_bytes_ <= kMostDebuggerBytes;
    debugger_bytes_ += output.text().size();
    if (debugger_bytes_ > kMostDebuggerBytes)
      output.set_text(had_room ? "[the debugger's output is cut here]\n" : "");
    printer_.Flush();
    if (!output.text().empty() || output.waiting()) io_.OnDebugger(output);
  }

  void Enter(v1::Phase phase) { io_.OnPhase(phase_ = phase); }

  void OnReply(absl::StatusOr<internal::FromWorker> reply) {
    // Whoever else profiles on this GPU holds its counters for a moment at a time.
    if (CountersAreBusy(Message(reply.status())) && ++refusals_ < kProfilerTries) return Request();
    printer_.Finish();
    if (pass_->request.debug().interactive()) io_.ListenForInput([](const auto&) {});
    if (absl::IsDeadlineExceeded(reply.status()) && !pass_->terms.process) {
      result_ = TimedOut();
    } else if (std::optional<v1::Finding> stop = StopIn(reply.status())) {
      result_ = Stopped(*std::move(stop));
    } else if (pass_->terms.shader && phase_ >= v1::RUNNING && IsCrash(reply.status())) {
      result_ = DriverCrashed(reply.status());
    } else if (absl::IsFailedPrecondition(reply.status()) && pass_->request.subgroup_size() > 0) {
      *result_.add_checks() = findings::MakeCheck(findings::kSubgroupCheck, v1::Check::UNAVAILABLE,
                                                  Message(reply.status()));
    } else if (!reply.ok() &&
               (absl::IsCancelled(reply.status()) || absl::IsAborted(reply.status()) ||
                tool_ == internal::TOOL_UNSPECIFIED)) {
      return done_(reply.status());
    } else if (!reply.ok()) {
      result_ = ToolFailed(reply.status());
    } else if (!reply->has_result()) {
      return done_(absl::InternalError("the worker gave no result"));
    } else {
      result_ = std::move(*reply->mutable_result());
    }
    result_.mutable_timings()->set_queue_ms(queue_ms_);
    if (printer_.cut(Stream::kOut)) result_.set_stdout_cut(true);
    if (printer_.cut(Stream::kErr)) result_.set_stderr_cut(true);
    Settle(pass_->terms, result_);
    WithFiles([this] { return files_.Publish(*pass_, services_.storage, result_); },
              std::bind_front(&Execution::OnPublished, shared_from_this(), os::Clock::now()));
  }

  void OnPublished(os::Clock::time_point since, const absl::Status& status) {
    if (!status.ok()) return done_(status);
    if (!result_.outputs().empty() || !result_.files().empty()) {
      v1::Timings& timings = *result_.mutable_timings();
      timings.set_download_ms(timings.download_ms() + os::MillisecondsSince(since));
    }
    done_(std::move(result_));
  }

  // A result with the findings that came before the worker was lost.
  PassResult Salvage(PassResult result) const {
    *result.mutable_findings() = found_;
    for (v1::Finding& finding : *result.mutable_findings()) finding.set_count_is_minimum(true);
    result.set_launched(phase_ != v1::QUEUED);
    return result;
  }

  PassResult ToolFailed(const absl::Status& cause) const {
    const std::string problem = Message(cause);
    if (!absl::IsFailedPrecondition(cause))
      return Salvage(WithoutTool(tool_, v1::Check::CUT_SHORT, problem));
    return WithoutTool(tool_, v1::Check::UNAVAILABLE,
                       fmt::format("{}; {}", problem, FixFor(problem)));
  }

  PassResult Stopped(v1::Finding limit) const {
    PassResult result = Salvage({});
    *result.add_findings() = std::move(limit);
    findings::CutChecksShort(tool_, plan_, "it was stopped at a limit", result);
    // Only kernels have guard zones.
    if (pass_->terms.process) result.mutable_checks()->DeleteSubrange(1, result.checks_size() - 1);
    return result;
  }

  // lavapipe runs a shader within the worker, so a wild access ends that.
  PassResult DriverCrashed(const absl::Status& crash) const {
    PassResult result = Salvage({});
    v1::Finding finding = findings::Error(findings::kDeviceLost, "the shader crashed the driver");
    finding.set_detail(Message(crash));
    Report(std::move(finding), result);
    findings::CutChecksShort(tool_, plan_, findings::kStoppedByFault, result);
    return result;
  }

  void Report(v1::Finding finding, PassResult& result) const {
    findings::Report(std::move(finding), pass_->compiled->compilation.module(),
                     plan_.launches(launch_).kernel(), *result.mutable_findings());
  }

  PassResult TimedOut() const {
    const bool in_kernel = phase_ == v1::RUNNING || in_reference_;
    const char* own = pass_->terms.shader ? "the shader" : "the kernel";
    const std::string kernel = in_reference_ ? plan_.reference_name() : own;
    v1::Finding finding =
        findings::Error(findings::kTimeout, fmt::format("{} did not finish within {} s",
                                                        in_kernel ? kernel : "the transfers",
                                                        pass_->request.timeout_seconds()));
    if (!in_kernel) finding.set_hint("raise --timeout, or use smaller buffers");
    if (in_kernel && tool_ != internal::TOOL_UNSPECIFIED) {
      finding.set_detail("under a tool, a kernel can take many times as long as it does alone");
    }
    PassResult result = Salvage({});
    result.set_timed_out(true);
    Report(std::move(finding), result);
    findings::CutChecksShort(tool_, plan_, "the time limit passed", result);
    return result;
  }

  const os::Clock::time_point begun_ = os::Clock::now();
  Services services_;
  std::shared_ptr<const BoundPass> pass_;
  const internal::Plan& plan_;
  const internal::Tool tool_;
  WorkerPool& workers_;
  PassIo& io_;
  std::stop_token stop_;
  Done<PassResult> done_;
  PassFiles files_;
  double queue_ms_ = 0;
  v1::Phase phase_ = v1::QUEUED;
  int launch_ = 0;
  bool in_reference_ = false;
  int refusals_ = 0;
  findings::Findings found_;
  uint64_t debugger_bytes_ = 0;
  Printer printer_;
  PassResult result_;
};

}  // namespace

void Execute(const Services& services, std::shared_ptr<const BoundPass> pass, WorkerPool& workers,
             PassIo& io, std::stop_token stop, Done<PassResult> done) {
  std::make_shared<Execution>(services, std::move(pass), workers, io, std::move(stop),
                              std::move(done))
      ->Start();
}

}  // namespace gpujob::node
