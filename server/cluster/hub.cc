#include "server/cluster/hub.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "common/emulation.h"
#include "common/status.h"
#include "common/text.h"
#include "server/users/agents.h"

namespace gpujob::cluster {
namespace {

bool IsCudaGpu(const v1::Device& device) { return device.kind() == v1::Device::CUDA; }

// The queue divides by these.
bool IsSound(const v1::NodeInfo& info) {
  std::set<std::string> ids;
  return std::ranges::all_of(info.devices(), [&](const v1::Device& device) {
    return device.slots() > 0 && device.job_memory_bytes() > 0 && ids.insert(device.id()).second;
  });
}

std::string AbsenceOf(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 4;
  if (names.size() == 1) return fmt::format("the agent {} is not connected", names.front());
  if (names.size() > kMostNamed) return fmt::format("{} agents are not connected", names.size());
  return fmt::format("the agents {} are not connected", fmt::join(names, ", "));
}

}  // namespace

void Hub::Admit(const std::string& account, std::shared_ptr<Link> link) {
  const auto guest = guests_.insert(guests_.end(), {account});
  guest->wire = Wire::Open(
      services_.loop, std::move(link), options_.pulse,
      {.message = std::bind_front(&Hub::Hear, this, guest),
       .beat = [guest] { guest->wire->Send(internal::ToAgent()); },
       .closed = [this, guest](const absl::Status& why) { Drop(guest, why, Message(why)); }});
  if (closed_) Close();
}

bool Hub::Hear(Guests::iterator guest, std::string_view bytes) {
  internal::FromAgent message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  if (const std::shared_ptr<RemoteNode> node = guest->node) {
    node->Hear(std::move(message));
    return true;
  }
  if (!message.has_status() || !IsSound(message.status().info())) return false;
  Enrol(guest, std::move(*message.mutable_status()));
  return true;
}

void Hub::Enrol(Guests::iterator guest, internal::NodeStatus first) {
  const std::string account = guest->account;
  const bool leased = users::IsLeased(account);
  if (leased && !leases_.contains(account)) {
    return Drop(guest, absl::UnavailableError("the head has not found this allocation in Slurm"),
                {});
  }
  // Most often the same agent, whose last connection broke without a word.
  const auto twin = std::ranges::find_if(
      guests_, [&](const Guest& other) { return other.node && other.account == account; });
  if (twin != guests_.end()) {
    Drop(twin, absl::AlreadyExistsError("another agent has connected with the same token"),
         "it connected anew");
  }

  // Slurm grants NVIDIA's GPUs. Time in an allocation is too dear for what the head can emulate.
  const auto wanted = [&](const v1::Device& device) {
    return !leased || IsCudaGpu(device) || (IsEmulated(device) && !options_.own_name);
  };
  const std::string name = UnusedName(account, first.info().name());
  guest->node =
      std::make_shared<RemoteNode>(services_, grants_, guest->wire,
                                   RemoteNode::Identity{account, name}, std::move(first), wanted);
  if (leased) guest->node->SetClosing(leases_.at(account));
  internal::ToAgent welcome;
  welcome.set_welcome(name);
  guest->wire->Send(welcome);
  spdlog::info("node {} has joined, with {}", name,
               CountOf(guest->node->Describe().devices_size(), "device"));
  Remember(*guest);
  roll_.Add(*guest->node);
  Publish();
}

// One host may have several allocations.
std::string Hub::UnusedName(const std::string& account, const std::string& host) const {
  const bool leased = users::IsLeased(account);
  std::string stem = leased ? host : users::NameOfAgent(account);
  if (!users::IsAgentName(stem)) stem = "node";
  const auto is_taken = [&](const std::string& name) {
    const auto bears = [&](const Guest& one) {
      return one.node && one.node->Describe().name() == name;
    };
    return name == options_.own_name || std::ranges::any_of(guests_, bears) ||
           (leased && fixed_.contains(users::AgentAccount(name)));
  };
  std::string name = stem;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

void Hub::Remember(const Guest& guest) {
  const auto& devices = guest.node->Describe().devices();
  if (!users::IsLeased(guest.account)) {
    fixed_[guest.account].emplace(devices.begin(), devices.end());
    return;
  }
  // Which device the next allocation has is up to Slurm.
  for (const v1::Device& device : devices) {
    v1::Device& model = leased_models_[device.name()] = device;
    model.clear_id();
    model.clear_uuid();
  }
}

void Hub::Drop(Guests::iterator guest, const absl::Status& told,
               const std::optional<std::string>& loss) {
  const Guest gone = std::move(*guest);
  guests_.erase(guest);
  gone.wire->Close(told);
  if (!gone.node) return;
  const std::string& name = gone.node->Describe().name();
  if (loss) {
    ++lost_;
    spdlog::warn("node {} is lost: {}", name, *loss);
  } else {
    spdlog::info("node {} has left", name);
  }
  roll_.Remove(*gone.node);
  Publish();
  gone.node->Fail(
      fmt::format("the node {} was lost ({})", name, loss.value_or("it was sent away")));
}

void Hub::Close() {
  closed_ = true;
  while (!guests_.empty())
    Drop(guests_.begin(), absl::UnavailableError("the head is stopping"), {});
}

void Hub::SetFixedAgents(const std::set<std::string>& accounts) {
  std::erase_if(fixed_, [&](const auto& entry) { return !accounts.contains(entry.first); });
  for (const std::string& account : accounts) fixed_.try_emplace(account);
  Publish();
}

void Hub::SetLease(const std::string& account, os::Clock::time_point closing) {
  leases_[account] = closing;
  for (const Guest& guest : guests_) {
    if (guest.node && guest.account == account) guest.node->SetClosing(closing);
  }
}

void Hub::EndLease(const std::string& account, const std::optional<std::string>& loss) {
  leases_.erase(account);
  for (Guests::iterator guest;
       (guest = std::ranges::find(guests_, account, &Guest::account)) != guests_.end();) {
    Drop(guest, absl::OkStatus(), loss);
  }
}

void Hub::SetAllocations(node::Outlook::Allocations counts, std::string text) {
  if (allocations_ == counts && allocations_text_ == text) return;
  allocations_ = counts;
  allocations_text_ = std::move(text);
  Publish();
}

const node::Node* Hub::NodeOf(const std::string& account) const {
  const auto guest = std::ranges::find_if(
      guests_, [&](const Guest& one) { return one.node && one.account == account; });
  return guest == guests_.end() ? nullptr : guest->node.get();
}

// A node whose GPU does not work says nothing of the next.
node::Promise Hub::PromiseOfLeases() const {
  node::Promise promise;
  for (const auto& [name, model] : leased_models_) promise.devices.push_back(model);
  promise.unknown = options_.leases_have_gpus ? std::ranges::none_of(promise.devices, IsCudaGpu)
                                              : promise.devices.empty();
  return promise;
}

void Hub::Publish() {
  node::Outlook outlook = {.clustered = allocations_ || !fixed_.empty(),
                           .lost_nodes = lost_,
                           .allocations = allocations_};
  if (allocations_) outlook.promise = PromiseOfLeases();
  std::vector<std::string> absent;
  for (const auto& [account, devices] : fixed_) {
    const std::string name = users::NameOfAgent(account);
    outlook.agents[name] = NodeOf(account) != nullptr;
    if (outlook.agents[name]) continue;
    absent.push_back(name);
    outlook.promise.unknown = outlook.promise.unknown || !devices;
    if (devices) std::ranges::copy(*devices, std::back_inserter(outlook.promise.devices));
  }
  if (!absent.empty()) outlook.text = AbsenceOf(absent) + (allocations_text_.empty() ? "" : "; ");
  outlook.text += allocations_text_;
  roll_.SetOutlook(std::move(outlook));
}

}  // namespace gpujob::cluster
