#include "server/jobs/scheduler.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/emulation.h"
#include "common/status.h"
#include "server/jobs/wait.h"

namespace gpujob::jobs {
namespace {

// Whether a node with the offer's devices, or perhaps with others, could take a pass.
bool CouldHelp(const Offer& offer, bool unknown, const Wish& wish, const v1::Device* booked) {
  if (FindPlaces(offer, wish).ok()) return true;
  return unknown && !NamesOneDevice(wish) && (booked == nullptr || !IsEmulated(*booked));
}

}  // namespace

Scheduler::Scheduler(os::EventLoop& loop, const TermsOf& terms_of)
    : terms_of_(terms_of),
      announcer_(loop, queue_,
                 {.before_round = std::bind_front(&Scheduler::RefreshTerms, this),
                  .tell = std::bind_front(&Scheduler::Tell, this)}) {}

void Scheduler::Add(node::Node& node) {
  const NodeId id = fleet_.Add(node);
  for (const v1::Device* device : fleet_.members().at(id).devices) {
    queue_.AddSeat(*device, id);
    // Nothing starts there before its state is known.
    queue_.SetState(device->id(), {.problem = "it is joining"});
    bookings_.Touch(*device);
  }
  node.WatchDevices([this, &info = node.Describe()](const std::string& device_id,
                                                    const node::DeviceState& state) {
    const v1::Device& device = *std::ranges::find(info.devices(), device_id, &v1::Device::id);
    queue_.SetMissingTools(device_id, ToolsMissing(device, info));
    queue_.SetState(device_id, state);
    Dispatch();
  });
  ReviewUnplaced();
}

void Scheduler::Remove(const node::Node& node) {
  const NodeId id = fleet_.IdOf(node);
  std::map<Ticket, Client*> displaced;
  for (const auto& [ticket, member] : members_) {
    if (member.waiting_at == id) displaced[ticket] = member.client;
  }
  for (const auto& [ticket, client] : displaced) {
    Withdraw(ticket);
    client->OnDisplaced();
  }
  queue_.RemoveSeats(id, Clock::now());
  fleet_.Remove(id);
  Dispatch();
}

void Scheduler::SetOutlook(node::Outlook outlook) {
  fleet_.SetOutlook(std::move(outlook));
  ReviewUnplaced();
}

void Scheduler::ReviewUnplaced() {
  uint32_t position = 0;
  for (const Ticket ticket : std::exchange(unplaced_, {})) {
    const Member& member = members_.at(ticket);
    if (const auto places = fleet_.FindPlaces(member.wish); places.ok() && places->empty()) {
      unplaced_.insert(unplaced_.end(), ticket);
      TellUnplaced(ticket, ++position);
    } else {
      member.client->OnDisplaced();
    }
  }
}

void Scheduler::TellUnplaced(Ticket ticket, uint32_t position) {
  Tell(ticket, WaitForNode(members_.at(ticket).wish, position));
}

node::Pressure Scheduler::PressureFor(const node::Promise& promise,
                                      Clock::time_point before) const {
  node::Pressure pressure;
  if (draining()) return pressure;
  Offer offer = {.clustered = true};
  for (const v1::Device& device : promise.devices) offer.devices.push_back(&device);
  for (const auto& [ticket, member] : members_) {
    const v1::Wait::Reason reason = member.told.reason();
    const bool wants_room = member.waiting_at && reason != v1::Wait::OWN_LIMIT &&
                            (reason == v1::Wait::NODE || member.since <= before);
    if (!wants_room && !unplaced_.contains(ticket)) continue;
    if (!CouldHelp(offer, promise.unknown, member.wish, member.booked)) continue;
    ++pressure.passes;
    pressure.unplaced = pressure.unplaced || !wants_room;
    pressure.outlasting = pressure.outlasting || (wants_room && reason == v1::Wait::NODE);
  }
  return pressure;
}

bool Scheduler::IsExecuting(const node::Node& node) const {
  return std::ranges::any_of(queue_.seats(), [id = fleet_.IdOf(node)](const Seat& seat) {
    return seat.node == id && !seat.tenants.empty();
  });
}

std::optional<os::Clock::time_point> Scheduler::IdleSince(const node::Node& node) const {
  Clock::time_point latest;
  for (const v1::Device* device : fleet_.members().at(fleet_.IdOf(node)).devices) {
    // Once it has drained, the passes that wait will not start.
    if (bookings_.PassesOf(*device) > 0 && queue_.gate() != FairQueue::Gate::kShut)
      return std::nullopt;
    latest = std::max(latest, bookings_.LastUseOf(*device));
  }
  return latest;
}

Ticket Scheduler::Join(const std::string& user, Client& client) {
  ++jobs_of_user_[user];
  queue_.SetTerms(user, terms_of_(user));
  members_.emplace(++last_ticket_, Member{.client = &client, .user = user});
  return last_ticket_;
}

void Scheduler::Leave(Ticket ticket) {
  const Member member = std::move(members_.extract(ticket).mapped());
  if (--jobs_of_user_.at(member.user) == 0) jobs_of_user_.erase(member.user);
  begun_.erase(ticket);
  FinishDraining();
}

absl::StatusOr<const v1::Device*> Scheduler::Book(Ticket ticket, Wish wish, Demand& demand) {
  GPUJOB_ASSIGN_OR_RETURN(const Places places, fleet_.FindPlaces(wish));
  Member& member = members_.at(ticket);
  member.wish = std::move(wish);
  member.told.Clear();
  if (places.empty()) {
    unplaced_.insert(ticket);
    TellUnplaced(ticket, unplaced_.size());
    FinishDraining();
    return nullptr;
  }
  const auto [place, home] = bookings_.Choose(places, queue_.seats(), member.wish, demand);
  demand.place = place;
  demand.home = home->node;
  bookings_.Add(*(member.booked = home->device));
  return member.booked;
}

void Scheduler::Enqueue(Ticket ticket, Demand demand) {
  Withdraw(ticket);
  Member& member = members_.at(ticket);
  if (!fleet_.members().contains(demand.home)) return member.client->OnDisplaced();
  member.told.Clear();
  member.waiting_at = demand.home;
  member.since = Clock::now();
  demand.begun = begun_.contains(ticket);
  queue_.Add(ticket, std::move(demand));
  Dispatch();
}

bool Scheduler::Release(Ticket ticket) {
  unplaced_.erase(ticket);
  const v1::Device* booked = std::exchange(members_.at(ticket).booked, nullptr);
  if (booked == nullptr) return false;
  bookings_.Remove(*booked);
  const bool shared = Withdraw(ticket);
  Dispatch();
  return shared;
}

bool Scheduler::Withdraw(Ticket ticket) {
  const os::Clock::time_point now = os::Clock::now();
  members_.at(ticket).waiting_at.reset();
  ledger_.End(ticket, now);
  return queue_.Remove(ticket, now);
}

void Scheduler::Dispatch() {
  if (closed_) return;
  const os::Clock::time_point now = os::Clock::now();
  while (const auto admitted = queue_.Admit(now)) {
    begun_.insert(admitted->ticket);
    Member& member = members_.at(admitted->ticket);
    member.waiting_at.reset();
    bookings_.Remove(*std::exchange(member.booked, admitted->device));
    bookings_.Add(*member.booked);
    ledger_.Begin(admitted->ticket, member.user, admitted->device->id(), admitted->part, now);
    member.client->OnTurn(*admitted->device, admitted->node);
  }
  announcer_.Wake();
  FinishDraining();
}

void Scheduler::SetDraining(bool draining) {
  if (draining == this->draining()) return;
  queue_.SetGate(draining ? FairQueue::Gate::kBegunOnly : FairQueue::Gate::kOpen);
  Dispatch();
}

void Scheduler::AwaitDrain(std::function<void(const absl::Status&)> drained) {
  awaiting_drain_.push_back(std::move(drained));
  FinishDraining();
}

void Scheduler::FinishDraining() {
  if (closed_) return;
  if (queue_.gate() == FairQueue::Gate::kBegunOnly) {
    const auto is_stuck = [&](Ticket one) {
      return queue_.IsAside(one) || unplaced_.contains(one);
    };
    if (!std::ranges::all_of(begun_, is_stuck)) return;
    queue_.SetGate(FairQueue::Gate::kShut);
  }
  for (const auto& drained : std::exchange(awaiting_drain_, {})) {
    drained(draining() ? absl::OkStatus()
                       : absl::AbortedError("the server was resumed before it had drained"));
  }
}

// An administrator's change holds for jobs that wait already.
void Scheduler::RefreshTerms() {
  for (const auto& [user, jobs] : jobs_of_user_) queue_.SetTerms(user, terms_of_(user));
  Dispatch();
}

void Scheduler::Tell(Ticket ticket, v1::Wait wait) {
  Member& member = members_.at(ticket);
  if (!fleet_.outlook().text.empty() && wait.reason() != v1::Wait::OWN_LIMIT)
    wait.mutable_detail()->append("; " + fleet_.outlook().text);
  if (!IsNews(wait, member.told)) return;
  member.told = std::move(wait);
  member.client->OnWait(member.told);
}

uint32_t Scheduler::JobsOf(const std::string& user) const {
  const auto found = jobs_of_user_.find(user);
  return found == jobs_of_user_.end() ? 0 : found->second;
}

v1::Usage Scheduler::UsageOf(const std::string& user) const {
  v1::Usage usage;
  usage.set_unfinished_jobs(JobsOf(user));
  usage.set_weight(terms_of_(user).weight);
  usage.set_recent_device_seconds(queue_.RecentSeconds(
      user, fleet_.HasGpus() ? v1::Device::CUDA : v1::Device::CPU, os::Clock::now()));
  return usage;
}

}  // namespace gpujob::jobs
