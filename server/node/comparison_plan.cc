#include "server/node/comparison_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/emulation.h"
#include "common/status.h"
#include "server/bind/reference.h"
#include "server/contents/access.h"
#include "server/findings/hints.h"
#include "server/limits/memory.h"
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

// In the words of NVRTC, of nvcc's preprocessor, or of glslang.
bool SaysRedefined(const std::string& message, const std::string& macro) {
  return absl::StrContains(message, fmt::format("redefinition of macro \"{}\"", macro)) ||
         absl::StrContains(message, fmt::format("\"{}\" redefined", macro)) ||
         (absl::StrContains(message, "Macro redefined") && message.ends_with(": " + macro));
}

// In GLSL, a macro of such a constant's name breaks its declaration.
bool IsSpecialised(const std::string& name, const internal::Compilation& compilation) {
  const auto declares = [&](const v1::Finding& finding) {
    const std::string& line = finding.location().text();
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t=()"));
    return std::ranges::count(words, "constant_id") > 0 && std::ranges::count(words, name) > 0;
  };
  const auto takes = [&](const internal::Kernel& kernel) {
    return std::ranges::any_of(kernel.parameters(),
                               [&](auto& one) { return one.has_preset() && one.name() == name; });
  };
  return compilation.has_module() ? std::ranges::any_of(compilation.module().kernels(), takes)
                                  : std::ranges::any_of(compilation.findings(), declares);
}

// So does one of a parameter's name, as in `int n)`.
bool IsParameter(const std::string& name, const internal::Compilation& compilation) {
  const auto declares = [&](const std::string& type, const std::string& word) {
    return absl::ascii_isalnum(type.back()) &&
           (word.starts_with(name + ',') || word.starts_with(name + ')'));
  };
  return std::ranges::any_of(compilation.findings(), [&](const v1::Finding& finding) {
    const std::vector<std::string> words =
        absl::StrSplit(finding.location().text(), absl::ByAnyChar(" \t"), absl::SkipEmpty());
    return finding.message().starts_with("expected a") &&
           std::ranges::adjacent_find(words, declares) != words.end();
  });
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
      if (finding.severity() == v1::Finding::ERROR)
        findings::AddHint(*result.add_findings() = finding);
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

std::string ObjectionToMacros(const internal::Pass& pass,
                              const internal::Compilation& compilation) {
  for (const std::string& macro : pass.swept_macros()) {
    const bool specialised = IsSpecialised(macro, compilation);
    if (specialised || IsParameter(macro, compilation)) {
      return fmt::format("{0} is a {1}; to sweep it, also give it as an argument: {0}=1", macro,
                         specialised ? "specialisation constant" : "parameter");
    }
    const auto finding = std::ranges::find_if(compilation.findings(), [&](const v1::Finding& one) {
      return SaysRedefined(one.message(), macro);
    });
    if (finding == compilation.findings().end()) continue;
    return fmt::format(
        "{1}:{2} defines {0} itself, so sweeping it would change nothing; put that "
        "line between #ifndef {0} and #endif",
        macro, finding->location().file(), finding->location().line());
  }
  const auto& sources = compilation.module().sources();
  for (const std::string& macro : pass.needed_macros()) {
    const auto uses = [&](const internal::SourceText& source) {
      return source.text().find(macro) != std::string::npos;
    };
    if (!compilation.has_module() || std::ranges::any_of(sources, uses)) continue;
    return fmt::format("{} is swept, but neither the source nor the command uses it", macro);
  }
  return "";
}

}  // namespace gpujob::node
