#include "server/worker/run/timing/benchmark.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "common/emulation.h"
#include "common/status.h"
#include "server/contents/access.h"
#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/statistics/summary.h"
#include "server/worker/run/expectations.h"
#include "server/worker/run/timing/last_run.h"
#include "server/worker/run/timing/sampler.h"

namespace gpujob::run {
namespace {

// What a run is taken to read, and to write: each once.
bool IsInput(const internal::PlannedBuffer& buffer, bool changed) {
  return !buffer.scratch() && (contents::IsUploaded(buffer) || !changed);
}
bool IsOutput(const internal::PlannedBuffer& buffer, bool changed) {
  return !buffer.scratch() && changed;
}

double BytesOfRun(const internal::Plan& plan, const Changes& changes) {
  uint64_t bytes = 0;
  for (int i = 0; const internal::PlannedBuffer& buffer : plan.buffers()) {
    const bool changed = changes[i++];
    if (IsInput(buffer, changed)) bytes += buffer.size();
    if (IsOutput(buffer, changed)) bytes += buffer.size();
  }
  return static_cast<double>(bytes);
}

// The outputs first, since the inputs' way in overwrites them.
absl::Status TimeTransfers(Run& run, const Changes& changes, v1::Benchmark& benchmark) {
  const auto& buffers = run.bench.buffers();
  os::Clock::time_point start = os::Clock::now();
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!IsOutput(buffers[i].plan(), changes[i])) continue;
    GPUJOB_RETURN_IF_ERROR(
        buffers[i].Read([](uint64_t, std::string_view) { return absl::OkStatus(); }));
  }
  benchmark.set_from_device_ms(os::MillisecondsSince(start));

  const std::string_view staging(run.device.Staging().data(), run.device.Staging().size());
  start = os::Clock::now();
  for (size_t i = 0; i < buffers.size(); ++i) {
    const uint64_t size = IsInput(buffers[i].plan(), changes[i]) ? buffers[i].plan().size() : 0;
    for (uint64_t at = 0; at < size; at += staging.size()) {
      GPUJOB_RETURN_IF_ERROR(
          run.device.Write(buffers[i].address() + at, staging.substr(0, size - at)));
    }
  }
  benchmark.set_to_device_ms(os::MillisecondsSince(start));
  return absl::OkStatus();
}

// The type that the arithmetic is most likely in. Halves may go through tensor cores.
std::optional<v1::ElementType> ArithmeticOf(const internal::Plan& plan) {
  const auto has = [&](v1::ElementType type) {
    return std::ranges::count(plan.buffers(), type, &internal::PlannedBuffer::type) > 0;
  };
  if (has(v1::F16) || has(v1::BF16) || has(v1::F32) == has(v1::F64)) return std::nullopt;
  return has(v1::F64) ? v1::F64 : v1::F32;
}

absl::Status AddCeilings(const internal::Plan& plan, Ceilings& ceilings, v1::Benchmark& benchmark) {
  if (benchmark.has_bytes()) {
    GPUJOB_ASSIGN_OR_RETURN(const double most,
                            ceilings.BytesPerSecond(plan.sampling().ceiling_bytes()));
    benchmark.mutable_bytes()->set_ceiling_per_second(most);
    benchmark.mutable_bytes()->set_ceiling_name("a copy");
  }
  if (const auto type = ArithmeticOf(plan); type && benchmark.has_flops()) {
    GPUJOB_ASSIGN_OR_RETURN(const double most, ceilings.FlopsPerSecond(*type));
    benchmark.mutable_flops()->set_ceiling_per_second(most);
    benchmark.mutable_flops()->set_ceiling_name(*type == v1::F64 ? "fp64" : "fp32");
  }
  return absl::OkStatus();
}

absl::Status AddRates(Run& run, const Changes& changes, Ceilings* ceilings,
                      v1::Benchmark& benchmark) {
  const internal::Sampling& sampling = run.plan().sampling();
  const double bytes = sampling.has_bytes() ? sampling.bytes() : BytesOfRun(run.plan(), changes);
  if (bytes > 0) *benchmark.mutable_bytes() = statistics::RateOf(bytes, benchmark.kernels());
  if (sampling.flops() > 0)
    *benchmark.mutable_flops() = statistics::RateOf(sampling.flops(), benchmark.kernels());
  if (!IsEmulated(run.device.Describe()))
    GPUJOB_RETURN_IF_ERROR(TimeTransfers(run, changes, benchmark));
  if (ceilings == nullptr || sampling.ceiling_bytes() == 0) return absl::OkStatus();

  run.device.FreeAll();
  if (const absl::Status added = AddCeilings(run.plan(), *ceilings, benchmark); !added.ok()) {
    run.result.add_notes("the device's ceilings could not be measured: " + Message(added));
  }
  return absl::OkStatus();
}

// Gives why there is no benchmark; empty if there is one.
absl::StatusOr<std::string> Measure(Run& run, const Changes& changes, Reference* reference,
                                    std::span<const std::string_view> expected,
                                    Ceilings* ceilings) {
  const auto has_failed = [&] {
    return findings::HasError(run.result.findings()) || !run.result.rejection().empty();
  };
  if (has_failed() || !run.device.Usable()) return findings::kNotTimed;
  GPUJOB_ASSIGN_OR_RETURN(const LastRunCheck last_run, LastRunCheck::AfterFirst(run, changes));
  const bool contest = run.plan().sampling().contest();
  Sampler sampler(run, contest ? reference : nullptr);
  const absl::Status stocked = sampler.Stock(changes);
  absl::StatusOr<std::optional<v1::Benchmark>> sampled = stocked.ok() ? sampler.Sample() : stocked;
  if (absl::IsResourceExhausted(sampled.status()))
    return "the device has no room for the copies that restore the buffers";
  GPUJOB_RETURN_IF_ERROR(sampled.status());
  std::optional<v1::Benchmark>& benchmark = *sampled;
  if (!benchmark)
    return has_failed() ? findings::kNotTimed
                        : "the time limit leaves no room for more runs; raise --timeout";

  GPUJOB_RETURN_IF_ERROR(CheckExpectationsAgain(run, expected));
  if (reference != nullptr && !contest) {
    GPUJOB_RETURN_IF_ERROR(
        reference->CompareWhole("the first run was right, and this is the last timed one")
            .status());
  }
  if (!has_failed()) GPUJOB_RETURN_IF_ERROR(last_run.AfterLast(run));
  if (has_failed()) return findings::kNotTimed;
  if (!run.device.Describe().uuid().empty() && !benchmark->has_throttled_runs())
    run.result.add_notes("NVML gave no clocks for this GPU, so throttled runs were not left out");

  GPUJOB_RETURN_IF_ERROR(AddRates(run, changes, ceilings, *benchmark));
  *run.result.mutable_benchmark() = *std::move(benchmark);
  return "";
}

}  // namespace

absl::Status Benchmark(Run& run, const Changes& changes, Reference* reference,
                       std::span<const std::string_view> expected, Ceilings* ceilings) {
  GPUJOB_ASSIGN_OR_RETURN(const std::string obstacle,
                          Measure(run, changes, reference, expected, ceilings));
  *run.result.add_checks() =
      findings::MakeCheck(findings::kBenchCheck,
                          obstacle.empty() ? v1::Check::COMPLETE : v1::Check::CUT_SHORT, obstacle);
  return absl::OkStatus();
}

}  // namespace gpujob::run
