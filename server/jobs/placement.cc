#include "server/jobs/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/emulation.h"
#include "common/text.h"

namespace gpujob::jobs {
namespace {

// One place for each model that `suits`.
Places ModelsOf(const Offer& offer, const auto& suits) {
  Places places;
  for (const v1::Device* device : offer.devices) {
    const auto same_model = [&](Place place) { return place.device->name() == device->name(); };
    if (std::ranges::none_of(places, same_model) && suits(*device)) places.push_back({device});
  }
  return places;
}

// `name` is in lower case.
bool IsCalled(const v1::Device& device, const std::string& name) {
  if (name == "cuda") return device.kind() == v1::Device::CUDA;
  return absl::StrContains(absl::AsciiStrToLower(device.name()), name);
}

// "cpu" means that of any node.
const v1::Device* DeviceWithId(const Offer& offer, const std::string& name) {
  if (name.empty() || name == "cpu") return nullptr;
  const auto device = std::ranges::find_if(offer.devices, [&](const v1::Device* one) {
    return absl::EqualsIgnoreCase(one->id(), name) || absl::EqualsIgnoreCase(one->uuid(), name);
  });
  return device == offer.devices.end() ? nullptr : *device;
}

std::string Label(const v1::Device& device) {
  if (device.id().empty()) return device.name();
  return device.kind() == v1::Device::CPU ? device.id()
                                          : fmt::format("{} ({})", device.id(), device.name());
}

absl::Status NoSuchDevice(const Offer& offer, const Wish& wish) {
  constexpr size_t kMostNamed = 12;
  std::vector<std::string> devices;
  for (const v1::Device* device : offer.devices) {
    if (wish.shader ? device->has_vulkan() : device->kind() != v1::Device::VULKAN)
      devices.push_back(Label(*device));
  }
  if (devices.empty())
    return absl::UnavailableError(offer.clustered
                                      ? "no node is connected, and a device's id begins with its "
                                        "node's name; ask for `cuda`, `cpu` or a model"
                                      : "this server has no devices");
  if (devices.size() > kMostNamed) {
    devices.resize(kMostNamed);
    devices.emplace_back("and more that `gpujob devices` lists");
  }
  const bool for_shaders_too =
      absl::StartsWithIgnoreCase(wish.device, "vulkan") ||
      std::ranges::count(offer.devices, v1::Device::VULKAN, &v1::Device::kind) > 0;
  const char* purpose = for_shaders_too ? " for CUDA code" : "";
  return absl::NotFoundError(
      fmt::format("this server has no device `{}`{}; it has {}", Utf8Prefix(wish.device, 100),
                  wish.shader ? " for shaders" : purpose, fmt::join(devices, ", ")));
}

absl::StatusOr<Places> PlacesForCuda(const Offer& offer, const Wish& wish) {
  const std::string name = absl::AsciiStrToLower(wish.device);
  if (const v1::Device* device = DeviceWithId(offer, name);
      device != nullptr && device->kind() != v1::Device::VULKAN) {
    return Places{{.device = device, .pinned = true}};
  }
  const auto is_gpu = [](const v1::Device& one) { return one.kind() == v1::Device::CUDA; };
  const auto is_cpu = [](const v1::Device& one) { return one.kind() == v1::Device::CPU; };
  Places places = name == "cpu" ? ModelsOf(offer, is_cpu) : ModelsOf(offer, [&](auto& one) {
    return is_gpu(one) && IsCalled(one, name);
  });
  if (!places.empty()) return places;
  constexpr const char* kInstead = "to run on the emulation instead, ask for device `cpu`";
  if (!offer.gpu_problem.empty() && ModelsOf(offer, is_gpu).empty()) {
    return absl::UnavailableError(
        fmt::format("the server's GPU cannot be used: {}\n{}", offer.gpu_problem, kInstead));
  }
  if (name.empty() && offer.clustered)
    return absl::UnavailableError(fmt::format("no node of this server has a GPU; {}", kInstead));
  if (name.empty()) places = ModelsOf(offer, is_cpu);
  if (places.empty()) return NoSuchDevice(offer, wish);
  return places;
}

absl::Status NoVulkan(const Offer& offer) {
  return absl::UnavailableError(
      "this server runs no shaders: " +
      (offer.vulkan_problem.empty() ? "none of its devices has Vulkan" : offer.vulkan_problem));
}

absl::Status NoSuchSize(const Places& places, uint32_t size) {
  std::vector<std::string> offers;
  for (const Place& place : places) {
    offers.push_back(fmt::format("{} has {}", Label(*place.device),
                                 fmt::join(place.device->vulkan().subgroup_sizes(), ", ")));
  }
  return absl::NotFoundError(
      fmt::format("there are no subgroups of {} here: {}", size, fmt::join(offers, "; ")));
}

// The emulation is taken only where no GPU will do.
absl::StatusOr<Places> PlacesForShader(const Offer& offer, const Wish& wish) {
  if (std::ranges::none_of(offer.devices, &v1::Device::has_vulkan)) return NoVulkan(offer);
  const std::string name = absl::AsciiStrToLower(wish.device);
  const v1::Device* pinned = DeviceWithId(offer, name);
  const auto is_named = [&](const v1::Device& device) {
    if (name == "cpu") return device.vulkan().software();
    return device.has_vulkan() && (name == "vulkan" || IsCalled(device, name));
  };
  const Places named = pinned != nullptr && pinned->has_vulkan()
                           ? Places{{.device = pinned, .pinned = true}}
                           : ModelsOf(offer, is_named);
  if (named.empty()) return NoSuchDevice(offer, wish);

  Places places = named;
  std::erase_if(places, [&](const Place& place) {
    return wish.subgroup_size > 0 &&
           std::ranges::count(place.device->vulkan().subgroup_sizes(), wish.subgroup_size) == 0;
  });
  if (places.empty()) return NoSuchSize(named, wish.subgroup_size);
  const auto is_emulated = [](const Place& place) { return place.device->vulkan().software(); };
  if (!std::ranges::all_of(places, is_emulated)) std::erase_if(places, is_emulated);
  return places;
}

}  // namespace

void Offer::AddProblemsOf(const v1::NodeInfo& node) {
  if (gpu_problem.empty()) gpu_problem = node.gpu_problem();
  const auto tool = std::ranges::find(node.tools(), "vulkan", &v1::Tool::name);
  if (vulkan_problem.empty() && tool != node.tools().end() && !tool->problem().empty())
    vulkan_problem = fmt::format("{}; {}", tool->problem(), tool->fix());
}

bool IsLargeEnough(const v1::Device& device, const Wish& wish) {
  return wish.larger_than == nullptr ||
         (device.job_memory_bytes() > wish.larger_than->job_memory_bytes() &&
          IsEmulated(device) == IsEmulated(*wish.larger_than));
}

absl::StatusOr<Places> FindPlaces(const Offer& offer, const Wish& wish) {
  const auto among = wish.shader ? PlacesForShader : PlacesForCuda;
  if (wish.larger_than == nullptr) return among(offer, wish);
  Offer larger = offer;
  std::erase_if(larger.devices, [&](const v1::Device* one) { return !IsLargeEnough(*one, wish); });
  return among(larger, wish);
}

}  // namespace gpujob::jobs
