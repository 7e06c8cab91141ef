#include "server/jobs/watcher.h"

#include <chrono>
#include <utility>

namespace gpujob::jobs {
namespace {

// Events wait this long for company, unless they end the log. A short job is then answered in one
// message, even behind a few dozen others, and its result never waits behind a write of its own
// progress.
constexpr std::chrono::milliseconds kLinger{10};

// What a client that stops reading costs.
constexpr size_t kBatchBytes = size_t{64} << 10;

}  // namespace

Watcher::Watcher(os::EventLoop& loop, std::shared_ptr<EventLog> log, uint64_t after_sequence,
                 Sink& sink)
    : loop_(loop), log_(std::move(log)), sent_(after_sequence), sink_(sink) {
  log_->Subscribe(*this);
}

void Watcher::Resume() {
  state_ = State::kCaughtUp;
  OnLogChanged();
}

void Watcher::OnLogChanged() {
  if (state_ == State::kSinkBusy) return;
  if (log_->ended()) {
    Flush();
    return;
  }
  if (state_ == State::kCaughtUp && log_->HasEventsAfter(sent_)) {
    state_ = State::kLingering;
    linger_ = loop_.After(kLinger, [this] { Flush(); });
  }
}

void Watcher::Flush() {
  linger_ = {};
  Events events = log_->Read(sent_, kBatchBytes);
  state_ = events.empty() && !log_->ended() ? State::kCaughtUp : State::kSinkBusy;
  if (!events.empty()) {
    sent_ = events.rbegin()->sequence();
    const bool last = events.rbegin()->has_finished();
    sink_.Send(std::move(events), last);
  } else if (log_->ended()) {
    sink_.Close(absl::Status(log_->failure()));  // A copy: the log may go with the watcher.
  }
}

}  // namespace gpujob::jobs
