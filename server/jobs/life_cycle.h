#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/jobs/input_queue.h"
#include "server/jobs/job_record.h"
#include "server/jobs/modes/mode.h"
#include "server/jobs/scheduler.h"
#include "server/jobs/terms.h"
#include "server/node/node.h"
#include "server/os/event_loop.h"

namespace gpujob::jobs {

// Hears of each job that has ended, just before its watchers do.
using Witness = std::function<void(const v1::JobSpec&, const v1::Job&)>;

// Takes one job through its passes: plan, place, prepare, wait, execute, and at last finish. It
// belongs to the event loop, and keeps itself alive while anything owes it a callback.
class LifeCycle final : public std::enable_shared_from_this<LifeCycle>,
                        public node::PassIo,
                        public Scheduler::Client {
 public:
  struct Services {
    os::EventLoop& loop;
    Scheduler& scheduler;
    const TermsOf& terms_of;
    const Witness& witness;
  };

  // `gone` runs once, when the store has all that it will ever have of this run of the job.
  LifeCycle(const Services& services, JobRecord record, Mode mode, std::function<void()> gone);

  // In the order in which the live view lists jobs.
  enum class Stage : uint8_t { kRunning, kQueued, kCompiling, kEnded };

  const JobRecord& record() const { return record_; }
  Stage stage() const;
  // When it got its device, or began to wait for one.
  os::Clock::time_point stage_start() const { return queued_at_.value_or(executed_at_); }

  // Call one of these two, once: for a new job, or for one that a restart left unfinished.
  void Begin(std::string request_id);
  void Resume();

  void Cancel();

  absl::Status SendInput(v1::DebuggerInput input);

  // The server is stopping. The job stays in the store for the next one, unless it has started and
  // has no retry left: it then ends as INTERRUPTED. A result that the node still completes wins.
  void Suspend();

  void OnPhase(v1::Phase phase) override { record_.SetPhase(phase); }
  void OnPrinted(node::Stream stream, std::string_view text) override {
    record_.Print(stream, text);
  }
  void OnFinding(const v1::Finding& finding) override { record_.Preview(finding); }
  void OnGpuReading(const v1::GpuReading& reading) override { record_.AddReading(reading); }
  void OnDebugger(const v1::DebuggerOutput& output) override { record_.AddDebugger(output); }
  void ListenForInput(std::function<void(const v1::DebuggerInput&)> take) override {
    input_.Connect(std::move(take));
  }
  void OnTurn(const v1::Device& device, NodeId node) override;
  void OnDisplaced() override;
  void OnWait(const v1::Wait& wait) override { record_.SetWait(wait); }

 private:
  struct Ending {
    v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;  // Unspecified: leave without one.
    std::string error;
  };

  void NextPass();
  void Place(internal::Pass pass);
  void PlaceAgain();
  void SetTerms(internal::Pass& pass) const;
  void Prepare(internal::Pass pass, node::Done<node::Prepared> done);
  void GoOn();
  void Conclude(internal::PassResult closing);
  void OnPrepared(absl::StatusOr<node::Prepared> prepared);
  void Execute(NodeId node);
  void OnMoved(absl::StatusOr<node::Prepared> prepared);
  void OnExecuted(absl::StatusOr<internal::PassResult> result);
  void ClosePass(absl::StatusOr<internal::PassResult> result);
  void CountTimeQueued();
  void LeaveQueue();

  bool OutOfRetries() const;
  // The first ending wins. It takes effect once the node has let go of the job.
  void End(Ending ending);
  void OnSaved(const absl::Status& status);
  void Leave();

  Services services_;
  JobRecord record_;
  Mode mode_;
  std::function<void()> gone_;
  Ticket ticket_;
  std::vector<internal::PassResult> results_;
  // The last result's vague findings. If no pass comes to make them exact, the job still gets them.
  internal::PassResult held_back_;

  // The pass in hand.
  std::function<void(internal::PassResult&)> amend_;
  Wish wish_;
  Demand demand_;
  const v1::Device* booked_ = nullptr;
  // The job has what preparing it had to say.
  bool reported_ = false;
  std::shared_ptr<node::Executable> executable_;
  std::optional<os::Clock::time_point> queued_at_;
  os::Clock::time_point executed_at_;
  bool with_node_ = false;
  std::stop_source stop_;
  InputQueue input_;

  std::optional<Ending> ending_;
  // Those of this attempt that a node has been told to execute, and has not handed back.
  uint32_t passes_attempted_ = 0;
  bool ended_ = false;
  bool accepting_ = false;
  bool in_store_ = true;
  bool suspended_ = false;
  os::EventLoop::Handle save_timer_;
};

// By id.
using LiveJobs = std::unordered_map<std::string, std::shared_ptr<LifeCycle>>;

}  // namespace gpujob::jobs
