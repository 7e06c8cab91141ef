#include "server/jobs/fleet.h"

#include <algorithm>
#include <utility>

#include "common/emulation.h"
#include "common/shader.h"
#include "server/findings/checks.h"

namespace gpujob::jobs {
namespace {

bool IsOnGpu(const absl::StatusOr<Places>& places) {
  return places.ok() && !IsEmulated(*places->front().device);
}

}  // namespace

NodeId Fleet::Add(node::Node& node) {
  Member& member = members_[++last_id_] = {&node};
  for (const v1::Device& device : node.Describe().devices())
    member.devices.push_back(
        &devices_.try_emplace(device.SerializeAsString(), device).first->second);
  RenewOffers();
  return last_id_;
}

void Fleet::Remove(NodeId id) {
  members_.erase(id);
  RenewOffers();
}

void Fleet::SetOutlook(node::Outlook outlook) {
  outlook_ = std::move(outlook);
  RenewOffers();
}

void Fleet::RenewOffers() {
  here_ = {.clustered = outlook_.clustered};
  for (const auto& [id, member] : members_) {
    here_.devices.insert(here_.devices.end(), member.devices.begin(), member.devices.end());
    here_.AddProblemsOf(member.node->Describe());
  }
  known_ = here_;
  for (const v1::Device& device : outlook_.promise.devices) known_.devices.push_back(&device);
}

NodeId Fleet::IdOf(const node::Node& node) const {
  return std::ranges::find(members_, &node, [](auto& entry) { return entry.second.node; })->first;
}

bool Fleet::HasGpus() const {
  return std::ranges::count(known_.devices, v1::Device::CUDA, &v1::Device::kind) > 0;
}

absl::StatusOr<Places> Fleet::FindPlaces(const Wish& wish) const {
  absl::StatusOr<Places> here = jobs::FindPlaces(here_, wish);
  if (!outlook_.clustered || IsOnGpu(here)) return here;
  const bool takes_anything =
      wish.subgroup_size == 0 && (wish.device.empty() || wish.device == "vulkan");
  if (here.ok() && !takes_anything) return here;

  const absl::StatusOr<Places> known = jobs::FindPlaces(known_, wish);
  if (here.ok() ? IsOnGpu(known) : known.ok()) return Places();
  // A sweep of sizes waits for a stranger only while it has nowhere to run at all.
  const bool can_do_without = wish.size_is_optional && Knows({wish.device, wish.shader});
  // Of the nodes to come, only a fixed agent has a name yet.
  const bool could_match = !NamesOneDevice(wish) ||
                           outlook_.agents.contains(wish.device.substr(0, wish.device.find('/')));
  if (outlook_.promise.unknown && could_match && !can_do_without) return Places();
  return here.ok() ? here : known.status();
}

std::vector<std::string> ToolsMissing(const v1::Device& device, const v1::NodeInfo& node) {
  std::vector<std::string> missing;
  if (!device.has_vulkan()) missing.emplace_back("vulkan");
  for (const v1::Tool& tool : node.tools()) {
    // The cpu device does the work of NVIDIA's tools itself.
    const bool matters =
        device.kind() == v1::Device::CUDA || tool.name() == "nvcc" || tool.name() == "validation";
    if (matters && !tool.available() && !tool.proving()) missing.push_back(tool.name());
  }
  return missing;
}

std::vector<std::string> ToolsWanted(const internal::Pass& pass) {
  std::vector<std::string> wanted;
  if (IsShader(pass.spec())) wanted.emplace_back("vulkan");
  if (pass.target().validated()) wanted.emplace_back("validation");
  if (pass.spec().has_program()) wanted.emplace_back("nvcc");
  if (pass.target().tool() != internal::TOOL_UNSPECIFIED)
    wanted.push_back(findings::EntryNameOf(pass.target().tool()));
  return wanted;
}

}  // namespace gpujob::jobs
