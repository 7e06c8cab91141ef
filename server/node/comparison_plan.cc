#include "server/node/comparison_plan.h"

#include <algorithm>
#include <cstdlib>

#include "common/emulation.h"
#include "common/status.h"
#include "server/bind/reference.h"
#include "server/contents/access.h"
#include "server/findings/hints.h"
#include "server/limits/memory.h"
#include "server/node/swept_macros.h"
#include "server/statistics/summary.h"

namespace gpujob::node {
namespace {

// A GPU's clocks take that long to rise from idle.
constexpr double kWarmUpSeconds = 0.1;
constexpr double kLeastSampleSeconds = 0.2;
constexpr uint64_t kCeilingBytes = uint64_t{1} << 30;

// At most; the worker restores only what the kernels have changed.
void CountPools(const internal::Plan& plan, bool contest, bind::Binding& binding) {
  for (int i = 0; i < plan.buffers_size(); ++i) {
    if (!contents::IsUploaded(plan.buffers(i))) continue;
    if (contest || contents::MayWrite(plan, i)) binding.AddBytes(plan.buffers(i).size());
    if (contest) binding.AddBytes(plan.buffers(i).size());
  }
}

}  // namespace

bool NeedsReference(const internal::Pass& pass) {
  return pass.spec().has_against() && pass.target().tool() == internal::TOOL_UNSPECIFIED;
}

absl::StatusOr<bool> PlanReference(const internal::Pass& pass, const Compiled& reference,
                                   bind::Binding& binding, BoundPass& bound,
                                   internal::PassResult& result) {
  const internal::Compilation& compilation = reference.compilation;
  if (!compilation.has_module()) {
    if (!compilation.rejection().empty()) {
      result.set_rejection(bind::AsReferencesRejection(compilation.rejection()));
    }
    for (const v1::Finding& finding : compilation.findings()) {
      if (finding.severity() != v1::Finding::ERROR) continue;
      v1::Finding& error = *result.add_findings() = finding;
      findings::AddHint(error);
      AddSweepHint(pass, error);
    }
    return false;
  }
  const absl::Status added = bind::BindReference(pass.spec(), bound.compiled->compilation.module(),
                                                 compilation.module(), binding);
  if (absl::IsInvalidArgument(added)) {
    if (pass.baseline().empty()) result.set_rejection(Message(added));
    return !pass.baseline().empty();
  }
  GPUJOB_RETURN_IF_ERROR(added);
  binding.plan.set_reference_name(pass.baseline().empty() ? "the reference" : pass.baseline());
  // Even the same code is loaded apart, so that the two share no variable.
  bound.request.set_reference_key("reference " + reference.key);
  bound.request.set_reference_module(reference.module_bytes);
  return true;
}

void PlanSampling(const internal::Pass& pass, const v1::Device& device, bind::Binding& binding) {
  const v1::BenchMode& asked = pass.spec().bench();
  internal::Sampling& sampling = *binding.plan.mutable_sampling();
  sampling.set_most_seconds(asked.most_seconds() > 0 ? asked.most_seconds()
                                                     : statistics::kUsualSampleSeconds);
  sampling.set_contest(binding.plan.has_reference() && pass.baseline().empty());
  sampling.set_same_inputs(asked.same_inputs());
  if (!asked.flops().empty()) sampling.set_flops(std::strtod(asked.flops().c_str(), nullptr));
  if (!asked.bytes().empty()) sampling.set_bytes(std::strtod(asked.bytes().c_str(), nullptr));
  CountPools(binding.plan, sampling.contest(), binding);
  if (IsEmulated(device)) return;

  sampling.set_warm_up_seconds(kWarmUpSeconds);
  sampling.set_least_seconds(kLeastSampleSeconds);
  sampling.set_cold(!asked.warm());
  if (sampling.cold()) binding.AddBytes(limits::kFlushBytes);
  // The ceilings are measured once the buffers have gone.
  const uint64_t limit =
      pass.gpu_memory_bytes() > 0 ? pass.gpu_memory_bytes() : device.job_memory_bytes() / 2;
  if (limit < kCeilingBytes) return;
  sampling.set_ceiling_bytes(kCeilingBytes);
  binding.buffer_bytes = std::max(binding.buffer_bytes, kCeilingBytes);
}

}  // namespace gpujob::node
