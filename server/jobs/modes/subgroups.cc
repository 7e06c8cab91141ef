#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "common/text.h"
#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/findings/hints.h"
#include "server/findings/kinds.h"
#include "server/jobs/modes/plans.h"

namespace gpujob::jobs {
namespace {

using internal::PassResult;
using v1::SubgroupRun;

// All that Vulkan allows. The first two are so rare that their absence is not worth a word.
constexpr auto kSubgroupSizes = std::to_array<uint32_t>({1, 2, 4, 8, 16, 32, 64, 128});
constexpr uint32_t kSmallestUsualSize = 4;

// Why the size tells nothing about the shader, if it does not: its device could not run it as it
// is.
std::optional<std::string> ReasonToDiscount(const PassResult& result) {
  if (!result.has_device()) return "no device has this size";
  constexpr std::array kOfDevice = {findings::kUnsupported, findings::kLaunchConfig,
                                    findings::kOutOfMemory, findings::kCompile};
  if (const v1::Finding* error = FirstError(result)) {
    // lavapipe ends every loop by itself, so there a shader does not hang. It is only slow.
    if (error->kind() == findings::kTimeout && result.device().vulkan().software())
      return error->message();
    return std::ranges::count(kOfDevice, error->kind()) > 0 ? std::optional(error->message())
                                                            : std::nullopt;
  }
  const v1::Check* check = CheckNamed(findings::kSubgroupCheck, result);
  if (check == nullptr || check->status() == v1::Check::COMPLETE) return std::nullopt;
  return check->detail();
}

// What no other size would change.
bool IsHopeless(const PassResult& result) {
  const v1::Finding* error = FirstError(result);
  return error != nullptr && error->kind() == findings::kCompile && !result.launched();
}

// Keeps the findings, checks and outputs of a size that ran. The rest waits for the end.
void FoldIntoSize(uint32_t size, PassResult& result) {
  if (IsHopeless(result) || (result.has_device() && !result.rejection().empty())) return;
  SubgroupRun run;
  run.set_size(size);
  run.set_device(result.device().name());
  run.set_software(result.device().vulkan().software());
  if (const std::optional<std::string> reason = ReasonToDiscount(result)) {
    run.set_status(SubgroupRun::UNAVAILABLE);
    run.set_reason(FirstLine(*reason));
    const bool is_news = result.has_device() || size >= kSmallestUsualSize;
    PassResult excuse = std::exchange(result, {});
    excuse.clear_snapshot();
    excuse.clear_outputs();
    *result.mutable_excuse() = std::move(excuse);
    if (is_news) *result.add_subgroup_runs() = std::move(run);
    return;
  }

  if (result.has_snapshot()) result.mutable_snapshot()->set_model(run.device());
  PassResult& showing = *result.mutable_showing();
  const v1::Finding* error = FirstError(result);
  run.set_status(error == nullptr ? SubgroupRun::RAN : SubgroupRun::FAILED);
  run.set_kernel_ms(result.timings().kernel_ms());
  if (error != nullptr) {
    run.set_reason(FirstLine(error->message()));
    *result.mutable_excuse()->add_findings() = *error;
  }
  for (v1::Finding& finding : *result.mutable_findings()) {
    finding.mutable_detail()->append(
        fmt::format("{}with subgroups of {}", finding.detail().empty() ? "" : "\n", size));
  }
  *showing.mutable_device() = result.device();
  showing.mutable_launches()->Swap(result.mutable_launches());
  showing.mutable_timings()->set_kernel_ms(run.kernel_ms());
  result.mutable_timings()->clear_kernel_ms();
  result.clear_timed_out();
  auto& checks = *result.mutable_checks();
  checks.erase(std::ranges::remove(checks, findings::kSubgroupCheck, &v1::Check::name).begin(),
               checks.end());
  *result.add_subgroup_runs() = std::move(run);
}

std::vector<uint32_t> SizesThat(SubgroupRun::Status status, Results results) {
  std::vector<uint32_t> sizes;
  for (const PassResult& result : results) {
    for (const SubgroupRun& run : result.subgroup_runs()) {
      if (run.status() == status) sizes.push_back(run.size());
    }
  }
  return sizes;
}

// For a shader that has an error at some sizes only, such as a hang, and so no values to show.
std::optional<v1::Finding> UnevenFailure(Results results) {
  const std::vector<uint32_t> ran = SizesThat(SubgroupRun::RAN, results);
  const std::vector<uint32_t> failed = SizesThat(SubgroupRun::FAILED, results);
  if (ran.empty() || failed.empty()) return std::nullopt;
  v1::Finding finding = findings::Error(
      findings::kSubgroupSize, fmt::format("the shader fails with subgroups of {}, but not of {}",
                                           fmt::join(failed, ", "), fmt::join(ran, ", ")));
  for (const PassResult& result : results) {
    if (!result.has_showing() || result.excuse().findings().empty()) continue;
    *finding.mutable_location() = result.excuse().findings(0).location();
    break;
  }
  findings::AddShaderHint(finding);
  return finding;
}

// The job ends as it would have at the first size that was too slow, or else at the first that a
// device has, or else at any.
Step WithoutAnySize(Results results) {
  auto chosen = std::ranges::find_if(results, [](auto& one) { return one.excuse().timed_out(); });
  if (chosen == results.end())
    chosen = std::ranges::find_if(results, [](auto& one) { return one.excuse().has_device(); });
  Step step;
  PassResult excuse = (chosen == results.end() ? results.back() : *chosen).excuse();
  const bool ends_job = excuse.timed_out() || !excuse.rejection().empty();
  (ends_job ? step.foregone.emplace() : step.closing) = std::move(excuse);
  return step;
}

v1::Check CheckOfOneSize(const v1::JobSpec& spec) {
  return findings::MakeCheck(
      findings::kSubgroupCheck, v1::Check::UNAVAILABLE,
      fmt::format("the shader ran at only one size, which shows nothing about the others; {}",
                  spec.placement().device().empty()
                      ? "with lavapipe, a server has 4, 8 and 16"
                      : "without --device, it runs at those of all the server's devices"));
}

Step ConcludeSizes(const v1::JobSpec& spec, Results results) {
  const auto shown = std::ranges::count_if(results, &PassResult::has_showing);
  if (shown == 0) return WithoutAnySize(results);
  Step step;
  findings::Findings differences;
  for (const PassResult& result : results) {
    if (result.has_showing()) step.closing = result.showing();
    if (result.has_snapshot()) differences = result.differences();
  }
  const bool blamed =
      std::ranges::count(differences, v1::Finding::ERROR, &v1::Finding::severity) > 0;
  if (auto uneven = blamed ? std::nullopt : UnevenFailure(results))
    *differences.Add() = *std::move(uneven);
  *step.closing.mutable_findings() = std::move(differences);
  *step.closing.add_checks() =
      shown > 1 ? findings::MakeCheck(findings::kSubgroupCheck, v1::Check::COMPLETE)
                : CheckOfOneSize(spec);
  return step;
}

}  // namespace

Step PlanSubgroups(const v1::JobSpec& spec, Results results) {
  if (!results.empty() && IsHopeless(results.back())) return {};
  if (results.size() == kSubgroupSizes.size()) return ConcludeSizes(spec, results);
  const uint32_t size = kSubgroupSizes.at(results.size());
  Step step = {.pass = PassUnder(internal::TOOL_UNSPECIFIED, spec, {}),
               .amend = std::bind_front(FoldIntoSize, size)};
  internal::Pass& pass = *step.pass;
  pass.mutable_spec()->mutable_subgroup_sweep();
  pass.mutable_spec()->mutable_placement()->set_subgroup_size(size);
  pass.mutable_target()->set_validated(spec.has_check());
  pass.set_step(fmt::format("subgroups of {}", size));
  pass.set_compiled_before(std::ranges::any_of(results, &PassResult::has_showing));
  for (const PassResult& result : results) {
    if (result.has_snapshot()) *pass.add_snapshots() = result.snapshot();
  }
  return step;
}

Step PlanValidation(const v1::JobSpec& spec, Results results) {
  Step step = PlanRun(spec, results);
  if (step.pass) step.pass->mutable_target()->set_validated(true);
  return step;
}

}  // namespace gpujob::jobs
