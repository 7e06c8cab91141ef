#include "server/cluster/errand.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/status.h"
#include "common/text.h"
#include "server/findings/kinds.h"

namespace gpujob::cluster {
namespace {

using internal::FromAgent;
using internal::PassResult;

// Slurm ends an allocation by signalling all of its processes. What that does to a job must not
// reach the head ahead of the agent's own end, or it would pass for the job's result.
constexpr std::chrono::milliseconds kTimeToBeEnded{250};

bool MayHaveBeenKilled(const absl::Status& status) {
  return !status.ok() && !absl::IsAborted(status) && !absl::IsCancelled(status);
}

bool MayHaveBeenKilled(const absl::StatusOr<PassResult>& result) {
  if (!result.ok()) return MayHaveBeenKilled(result.status());
  return result->process().has_signal() || result->process().exit_code() != 0 ||
         std::ranges::count(result->findings(), findings::kDeviceLost, &v1::Finding::kind) > 0 ||
         std::ranges::count(result->checks(), v1::Check::UNAVAILABLE, &v1::Check::status) > 0;
}

}  // namespace

Errand::Errand(Parts parts, uint64_t id, const std::string& user)
    : parts_(std::move(parts)), id_(id), blobs_(parts_.blobs, id, user, stop_.get_token()) {}

// Only the sources are fetched now: the pass may wait long, and then run elsewhere.
void Errand::Prepare(internal::Pass pass) {
  inputs_ = BlobsWithin(pass);
  std::vector<v1::Blob> sources;
  for (const v1::File& file : pass.spec().files()) {
    if (file.content().has_blob()) sources.push_back(file.content().blob());
  }
  blobs_.Fetch(std::move(sources), [this, self = shared_from_this(),
                                    pass = std::move(pass)](const absl::Status& status) mutable {
    if (!status.ok()) return Fail(Annotate(status, "fetching the job's sources"));
    parts_.node.Prepare(
        std::move(pass), *this, stop_.get_token(),
        std::bind_front(foreseen_ ? &Errand::OnForeseenPrepared : &Errand::OnPrepared, self));
    // It holds a device already, so it must not wait for a compiler.
    if (foreseen_ && !executable_) Stop();
  });
}

void Errand::OnPrepared(absl::StatusOr<node::Prepared> prepared) {
  if (!prepared.ok()) return OnExecuted(prepared.status());
  executable_ = std::move(prepared->executable);
  Tell([&](FromAgent& news) {
    FromAgent::Prepared& told = *news.mutable_prepared();
    *told.mutable_result() = std::move(prepared->result);
    if (!executable_) return;
    told.set_executable(true);
    told.set_memory_bytes(executable_->Memory().bytes);
    told.set_least_memory_bytes(executable_->Memory().least_bytes);
  });
}

void Errand::OnForeseenPrepared(absl::StatusOr<node::Prepared> prepared) {
  if (!prepared.ok() || !prepared->executable ||
      prepared->executable->Memory().bytes != foreseen_->memory_bytes()) {
    return Fail(absl::AbortedError("the pass is not as the head foresaw"));
  }
  executable_ = std::move(prepared->executable);
  untold_ = std::move(prepared->result);
  Execute(foreseen_->device_id());
}

void Errand::Execute(const std::string& device_id) {
  if (!executable_) return Fail(absl::InternalError("the pass has not been prepared"));
  if (!inputs_.empty()) OnPhase(v1::UPLOADING);
  blobs_.Fetch(inputs_, [this, self = shared_from_this(), device_id,
                         start = os::Clock::now()](const absl::Status& status) {
    if (!status.ok()) return Fail(Annotate(status, "fetching the job's inputs"));
    fetch_ms_ = os::MillisecondsSince(start);
    executable_->Execute(device_id, *this, stop_.get_token(),
                         std::bind_front(&Errand::OnExecuted, self));
  });
}

void Errand::OnExecuted(absl::StatusOr<PassResult> result) {
  take_input_ = nullptr;
  if (!MayHaveBeenKilled(result)) return Finish(std::move(result));
  delay_ = parts_.blobs.disk.loop.After(
      kTimeToBeEnded, std::bind_front(&Errand::Finish, shared_from_this(), std::move(result)));
}

void Errand::Finish(absl::StatusOr<PassResult> result) {
  if (!result.ok()) return Fail(result.status());
  result->MergeFrom(untold_);
  std::vector<v1::Blob> outputs = BlobsWithin(*result);
  blobs_.Deliver(std::move(outputs), [this, self = shared_from_this(), start = os::Clock::now(),
                                      done = *std::move(result)](const absl::Status& sent) mutable {
    const absl::Status status = Annotate(sent, "the job's outputs");
    if (!status.ok() && !absl::IsOutOfRange(status)) return Fail(status);
    v1::Timings& timings = *done.mutable_timings();
    timings.set_upload_ms(timings.upload_ms() + fetch_ms_);
    timings.set_download_ms(timings.download_ms() + os::MillisecondsSince(start));
    Tell([&](FromAgent& news) {
      // They are more than the user may store.
      if (!status.ok()) return news.mutable_result()->set_rejection(Message(status));
      *news.mutable_result() = std::move(done);
    });
  });
}

void Errand::Fail(const absl::Status& failure) const {
  Tell([&](FromAgent& news) {
    news.mutable_failure()->set_code(static_cast<int32_t>(failure.code()));
    news.mutable_failure()->set_message(ToValidUtf8(Message(failure)));
  });
}

void Errand::Tell(const std::function<void(FromAgent&)>& fill) const {
  FromAgent news;
  news.set_pass(id_);
  fill(news);
  parts_.wire->Send(news);
}

void Errand::OnPhase(v1::Phase phase) {
  Tell([&](FromAgent& news) { news.set_phase(phase); });
}

void Errand::OnPrinted(node::Stream stream, std::string_view text) {
  Tell([&](FromAgent& news) {
    *(stream == node::Stream::kOut ? news.mutable_printed() : news.mutable_printed_error()) = text;
  });
}

void Errand::OnFinding(const v1::Finding& finding) {
  Tell([&](FromAgent& news) { *news.mutable_finding() = finding; });
}

void Errand::OnGpuReading(const v1::GpuReading& reading) {
  Tell([&](FromAgent& news) { *news.mutable_reading() = reading; });
}

void Errand::OnDebugger(const v1::DebuggerOutput& output) {
  Tell([&](FromAgent& news) { *news.mutable_debugger() = output; });
}

void Errand::ListenForInput(std::function<void(const v1::DebuggerInput&)> take) {
  take_input_ = std::move(take);
  Tell([](FromAgent& news) { news.set_listening(true); });
}

void Errand::TakeInput(const v1::DebuggerInput& input) const {
  // A copy, since the input may end the pass.
  if (const auto take = take_input_) take(input);
}

}  // namespace gpujob::cluster
