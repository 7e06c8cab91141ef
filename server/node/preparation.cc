#include "server/node/preparation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/emulation.h"
#include "common/shader.h"
#include "common/status.h"
#include "common/text.h"
#include "server/bind/bind.h"
#include "server/bind/snapshots.h"
#include "server/findings/hints.h"
#include "server/findings/kinds.h"
#include "server/findings/report.h"
#include "server/findings/stops.h"
#include "server/node/comparison_plan.h"
#include "server/node/swept_macros.h"
#include "server/node/unused_axes.h"
#include "server/node/vulkan_role.h"

namespace gpujob::node {
namespace {

// Guard zones, and the driver's rounding to whole pages.
constexpr uint64_t kGpuBufferOverhead = uint64_t{4} << 20;
// Smaller transfers are over before anybody could see their phase.
constexpr uint64_t kVisibleTransferBytes = uint64_t{16} << 20;

// Every thread that a GPU can hold gets a stack. One larger than the default takes memory beyond
// the worker's own, and keeps it for as long as the worker lives.
uint64_t ExtraStackBytes(const internal::Module& module, const v1::Device& device) {
  constexpr uint64_t kDefaultStack = 1024;
  if (device.kind() != v1::Device::CUDA) return 0;
  uint64_t stack = kDefaultStack;
  for (const internal::Kernel& kernel : module.kernels()) {
    stack = std::max<uint64_t>(stack, kernel.resources().local_bytes());
  }
  return (stack - kDefaultStack) * device.limits().threads_per_multiprocessor() *
         device.limits().multiprocessors();
}

v1::Finding TooLarge(const bind::Binding& binding, const v1::Device& device, uint64_t room) {
  v1::Finding finding = findings::Error(
      findings::kOutOfMemory,
      fmt::format("the buffers need {}, and {} has room for {}", FormatBytes(binding.buffer_bytes),
                  device.name(), FormatBytes(room)));
  if (binding.plan.buffers().empty()) return finding;
  const auto& largest =
      *std::ranges::max_element(binding.plan.buffers(), {}, &internal::PlannedBuffer::size);
  finding.set_detail(
      fmt::format("the largest is `{}`, with {}", largest.name(), FormatBytes(largest.size())));
  if (binding.plan.has_reference() || binding.plan.has_sampling()) {
    finding.mutable_detail()->append(
        "; a reference has buffers of its own, and a benchmark keeps copies of the inputs");
  }
  return finding;
}

absl::StatusOr<bool> AsRejection(const absl::Status& failure, internal::PassResult& result) {
  if (!absl::IsInvalidArgument(failure)) return failure;
  result.set_rejection(Message(failure));
  return false;
}

void ChooseRole(const internal::Pass& pass, const v1::Device& device, BoundPass& bound) {
  const uint32_t subgroup_size = pass.spec().placement().subgroup_size();
  if (bound.terms.shader) {
    bound.role = VulkanRoleOf(device, subgroup_size, pass.target().validated());
    bound.request.set_subgroup_size(subgroup_size);
  } else if (device.kind() == v1::Device::CPU) {
    // Its one kind of worker does every tool's work.
    bound.request.set_tool(pass.target().tool());
  } else {
    bound.role = pass.target().tool();
  }
}

// False if the pass ends here.
absl::StatusOr<bool> BindKernels(const internal::Pass& pass, const Compiled* reference,
                                 const v1::Device& device, BoundPass& bound,
                                 internal::PassResult& result) {
  const internal::Compilation& compilation = bound.compiled->compilation;
  absl::StatusOr<bind::Binding> binding = bind::Bind(pass.spec(), compilation.module());
  if (!binding.ok()) return AsRejection(binding.status(), result);
  for (std::string& note : binding->notes) result.add_notes(std::move(note));
  if (reference != nullptr) {
    GPUJOB_ASSIGN_OR_RETURN(const bool fits,
                            PlanReference(pass, *reference, *binding, bound, result));
    if (!fits) return false;
  }
  if (pass.spec().has_subgroup_sweep()) {
    const absl::Status planned = bind::PlanSnapshot(pass, binding->plan);
    if (!planned.ok()) return AsRejection(planned, result);
  }
  if (pass.spec().has_bench() && !pass.silent()) PlanSampling(pass, device, *binding);
  const int buffers = binding->plan.buffers_size() + binding->plan.reference().buffers_size();

  const uint64_t overhead =
      std::min(device.job_memory_bytes(),
               device.kind() == v1::Device::CUDA
                   ? GpuWorkerBytes(pass.target().tool()) + (kGpuBufferOverhead * buffers)
                   : 0);
  if (const uint64_t room = device.job_memory_bytes() - overhead; binding->buffer_bytes > room) {
    findings::Report(TooLarge(*binding, device, room), compilation.module(), 0,
                     *result.mutable_findings());
    return false;
  }

  if (bound.memory_limit > 0 && binding->buffer_bytes > bound.memory_limit) {
    result.set_rejection(
        fmt::format("the buffers need {}, over your limit of {} (limits.gpu_memory_bytes)",
                    FormatBytes(binding->buffer_bytes), FormatBytes(bound.memory_limit)));
    return false;
  }

  if (IsEmulated(device) && binding->buffer_bytes > pass.host_memory_bytes()) {
    v1::Finding& finding = *result.add_findings() =
        findings::StoppedAtMemory("job", pass.host_memory_bytes(), findings::kHostMemorySetting);
    finding.set_detail(fmt::format("its buffers need {}, and {}'s memory is the host's",
                                   FormatBytes(binding->buffer_bytes),
                                   bound.terms.shader ? "lavapipe" : "the cpu device"));
    return false;
  }
  ChooseRole(pass, device, bound);
  const uint64_t stack_bytes =
      std::max(ExtraStackBytes(compilation.module(), device),
               reference != nullptr ? ExtraStackBytes(reference->compilation.module(), device) : 0);
  bound.memory = {
      .bytes = std::min(binding->buffer_bytes + overhead + stack_bytes, device.job_memory_bytes())};
  bound.request.set_last(stack_bytes > 0);
  if (pass.silent()) {
    binding->plan.clear_outputs();
    binding->plan.clear_expectations();
  }
  bound.request.set_report_phases(binding->buffer_bytes >= kVisibleTransferBytes);
  *bound.request.mutable_plan() = std::move(binding->plan);
  return true;
}

}  // namespace

PassTerms TermsOf(const internal::Pass& pass, const v1::Device& device) {
  return {.tool = pass.target().tool(),
          .silent = pass.silent(),
          .optional = pass.optional(),
          .vague = pass.vague(),
          .process = !pass.spec().has_kernels(),
          .shader = IsShader(pass.spec()),
          .refinable = device.kind() == v1::Device::CUDA && !IsShader(pass.spec()),
          .thorough = pass.spec().has_check()};
}

absl::StatusOr<std::shared_ptr<const BoundPass>> BindPass(
    const internal::Pass& pass, std::shared_ptr<const Compiled> compiled, const Compiled* reference,
    const v1::Device& device, const NodeOptions& options, internal::PassResult& result) {
  const internal::Compilation& compilation = compiled->compilation;
  result.set_rejection(bind::LocateRejection(compilation, pass.spec().kernels()));
  if (result.rejection().empty()) result.set_rejection(ObjectionToMacros(pass, compilation));
  *result.mutable_notes() = compilation.notes();
  ReportUnusedAxes(pass, compilation, reference != nullptr ? &reference->compilation : nullptr,
                   result);
  if (!pass.compiled_before() || !compilation.has_module())
    *result.mutable_findings() = compilation.findings();
  for (v1::Finding& finding : *result.mutable_findings()) {
    findings::AddHint(finding);
    AddSweepHint(pass, finding);
  }
  if (!result.rejection().empty() || findings::HasError(result.findings())) return nullptr;

  auto bound = std::make_shared<BoundPass>();
  if (pass.spec().tree_digests()) bound->digest_form = DigestForm::kTree;
  bound->user = pass.user();
  bound->terms = TermsOf(pass, device);
  bound->memory_limit = pass.gpu_memory_bytes();
  bound->compiled = std::move(compiled);
  bound->host_memory_bytes = pass.host_memory_bytes();
  GPUJOB_ASSIGN_OR_RETURN(const bool goes_on,
                          bound->terms.process
                              ? BindProcess(pass, device, options, *bound, result)
                              : BindKernels(pass, reference, device, *bound, result));
  if (!goes_on) return nullptr;
  bound->request.set_module_key(bound->compiled->key);
  bound->request.set_timeout_seconds(pass.spec().limits().timeout_seconds());
  bound->request.set_stdout_bytes(pass.silent() || pass.quiet() ? 0 : pass.stdout_bytes());
  if (pass.target().tool() == internal::DEBUGGER) {
    *bound->request.mutable_debug() = pass.spec().debug();
    if (pass.has_suspect()) *bound->request.mutable_suspect() = pass.suspect();
    bound->request.set_idle_seconds(static_cast<double>(options.debug_idle_time.count()));
  }
  return bound;
}

}  // namespace gpujob::node
