#include "server/cluster/foresight.h"

#include <algorithm>
#include <chrono>

#include "common/digest.h"
#include "common/work.h"

namespace gpujob::cluster {
namespace {

// Later, the agent may well have to compile it again, and would hand it back.
constexpr std::chrono::minutes kRecallTime{1};
constexpr size_t kMostShapes = 256;

void EmptyArrays(auto& named_values) {
  for (auto& named : named_values) {
    if (!named.value().has_array()) continue;
    v1::Array& array = *named.mutable_value()->mutable_array();
    array.add_shape(SizeOf(array.content()));  // Raw bytes have no shape of their own.
    array.clear_content();
  }
}

bool HasRemarks(internal::PassResult result) {
  result.clear_timings();
  return result.ByteSizeLong() > 0;
}

}  // namespace

std::string Foresight::ShapeOf(internal::Pass pass) {
  if (!pass.spec().has_kernels()) return "";
  pass.clear_job_id();
  pass.clear_attempt();
  v1::Kernels& kernels = *pass.mutable_spec()->mutable_kernels();
  EmptyArrays(*kernels.mutable_buffers());
  for (v1::Launch& launch : *kernels.mutable_launches()) EmptyArrays(*launch.mutable_arguments());
  return DigestOf(pass.SerializeAsString());
}

void Foresight::Learn(const std::string& shape, const node::Prepared& prepared,
                      os::Clock::time_point now) {
  if (shape.empty() || !prepared.executable || HasRemarks(prepared.result)) return;
  shapes_[shape] = {prepared.executable->Memory(), now};
  if (shapes_.size() <= kMostShapes) return;
  shapes_.erase(std::ranges::min_element(shapes_, {}, [](auto& one) { return one.second.used; }));
}

std::optional<node::MemoryNeed> Foresight::Recall(const std::string& shape,
                                                  os::Clock::time_point now) {
  const auto found = shapes_.find(shape);
  if (found == shapes_.end() || now - found->second.used > kRecallTime) return std::nullopt;
  found->second.used = now;
  return found->second.need;
}

}  // namespace gpujob::cluster
