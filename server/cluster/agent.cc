#include "server/cluster/agent.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/status.h"

namespace gpujob::cluster {
namespace {

using internal::ToAgent;

// The pause before the next try is a quarter of the outage so far, within these.
constexpr os::Clock::duration kShortestPause = std::chrono::milliseconds(100);
constexpr os::Clock::duration kLongestPause = std::chrono::seconds(5);

// What no later try would change.
bool IsFinal(const absl::Status& why) {
  return why.ok() || absl::IsUnauthenticated(why) || absl::IsPermissionDenied(why) ||
         absl::IsFailedPrecondition(why) || absl::IsAlreadyExists(why) ||
         absl::IsUnimplemented(why);
}

}  // namespace

Agent::Agent(const node::Services& services, node::Node& node, Options options)
    : services_(services), node_(node), options_(std::move(options)) {
  at_work_ = {this,
              [this](const void*) { services_.loop.Post([this] { options_.ended(outcome_); }); }};
  node_.WatchDevices([this](const std::string& device_id, const node::DeviceState& state) {
    states_[device_id] = state;
    TellStatus();
  });
  Dial();
}

void Agent::Dial() {
  Line line = options_.dial();
  courier_ = std::move(line.courier);
  wire_ = Wire::Open(services_.loop, std::move(line.link), options_.pulse,
                     {.message = std::bind_front(&Agent::Hear, this),
                      .beat = std::bind_front(&Agent::TellStatus, this),
                      .closed = std::bind_front(&Agent::OnClosed, this)});
  TellStatus();
}

void Agent::TellStatus() {
  if (!wire_) return;
  internal::FromAgent news;
  *news.mutable_status() = StatusOf(node_, states_);
  wire_->Send(news);
}

bool Agent::Hear(std::string_view bytes) {
  ToAgent order;
  if (!order.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  if (order.has_welcome()) {
    alone_since_.reset();
    trouble_.clear();
    if (options_.welcomed) options_.welcomed(order.welcome());
  } else if (order.has_prepare()) {
    const node::Services network = {services_.loop, transfers_, services_.storage};
    const auto errand = errands_[order.pass()] = std::make_shared<Errand>(
        Errand::Parts{node_, {services_, network, courier_}, wire_, at_work_}, order.pass(),
        order.prepare().user());
    if (order.has_foreseen()) errand->Expect(order.foreseen());
    errand->Prepare(std::move(*order.mutable_prepare()));
  } else if (const auto found = errands_.find(order.pass()); found != errands_.end()) {
    Errand& errand = *found->second;
    if (order.has_execute()) errand.Execute(order.execute());
    if (order.has_input()) errand.TakeInput(order.input());
    if (order.has_stop()) errand.Stop();
    if (order.has_forget()) errands_.erase(found);
  }
  return true;
}

void Agent::OnClosed(const absl::Status& why) {
  if (why.ok()) spdlog::info("the head has no more use for this node");
  if (IsFinal(why)) return End(Annotate(why, "the head refuses this agent"));
  HangUp();
  const os::Clock::time_point now = os::Clock::now();
  if (!alone_since_) alone_since_ = now;
  if (options_.patience && now - *alone_since_ >= *options_.patience)
    return End(Annotate(why, "giving up on the head"));
  if (std::exchange(trouble_, Message(why)) != trouble_)
    spdlog::warn("without the head, and trying again: {}", trouble_);
  redial_ =
      services_.loop.After(std::clamp((now - *alone_since_) / 4, kShortestPause, kLongestPause),
                           std::bind_front(&Agent::Dial, this));
}

void Agent::HangUp() {
  if (wire_) std::exchange(wire_, nullptr)->Close(absl::UnavailableError("the agent has hung up"));
  courier_.reset();
  for (const auto& [id, errand] : std::exchange(errands_, {})) errand->Stop();
}

void Agent::End(const absl::Status& outcome) {
  if (!at_work_) return;
  outcome_ = outcome;
  redial_ = {};
  HangUp();
  at_work_.reset();
}

}  // namespace gpujob::cluster
