#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "common/work.h"
#include "server/findings/checks.h"
#include "server/jobs/modes/plans.h"
#include "server/statistics/summary.h"

namespace gpujob::jobs {
namespace {

Step EndOfBench(v1::Check::Status status, const std::string& why) {
  Step step;
  *step.closing.add_checks() = findings::MakeCheck(findings::kBenchCheck, status, why);
  return step;
}

// By the time that the first took, which only warms up. Six is the fewest that give an interval.
size_t TimedRuns(const v1::BenchMode& bench, const v1::ProcessReport& first) {
  const double seconds =
      bench.most_seconds() > 0 ? bench.most_seconds() : statistics::kUsualSampleSeconds;
  return static_cast<size_t>(
      std::clamp(1000 * seconds / std::max(1.0, first.run_ms()), 6.0, 100.0));
}

// The job has the first run's times and warnings.
void KeepOnlySample(internal::PassResult& result) {
  result.set_sample_ms(result.timings().kernel_ms());
  result.clear_timings();
  if (!findings::HasError(result.findings())) result.clear_findings();
}

Step Conclusion(const v1::BenchMode& bench, const std::vector<double>& samples) {
  Step step = EndOfBench(v1::Check::COMPLETE, "");
  v1::Benchmark& benchmark = *step.closing.mutable_benchmark();
  statistics::Summarize(samples, benchmark);
  if (const double bytes = std::strtod(bench.bytes().c_str(), nullptr); bytes > 0) {
    *benchmark.mutable_bytes() = statistics::RateOf(bytes, benchmark.kernels());
  }
  if (const double flops = std::strtod(bench.flops().c_str(), nullptr); flops > 0) {
    *benchmark.mutable_flops() = statistics::RateOf(flops, benchmark.kernels());
  }
  return step;
}

Step PlanTimedRuns(const v1::JobSpec& spec, Results results) {
  const v1::ProcessReport& first = results.front().process();
  if (HasError(results) || EndedBadly(first))
    return EndOfBench(v1::Check::CUT_SHORT, findings::kNotTimed);
  std::vector<double> samples;
  for (const internal::PassResult& result : results) {
    if (result.has_sample_ms()) samples.push_back(result.sample_ms());
  }
  if (results.front().timings().kernel_ms() <= 0 || std::ranges::count(samples, 0) > 0) {
    return EndOfBench(v1::Check::CUT_SHORT,
                      "no kernel was seen to run, so there is nothing to time");
  }
  const size_t runs = TimedRuns(spec.bench(), first);
  if (samples.size() >= runs) return Conclusion(spec.bench(), samples);
  Step step = {.pass = PassUnder(internal::TOOL_UNSPECIFIED, spec, results),
               .amend = KeepOnlySample};
  step.pass->set_step(fmt::format("run {} of {}", samples.size() + 1, runs));
  return step;
}

}  // namespace

Step PlanBench(const v1::JobSpec& spec, Results results) {
  const bool timing = !spec.has_kernels() && !results.empty() && !NeedsHelp(results);
  Step step = timing ? PlanTimedRuns(spec, results) : PlanRun(spec, results);
  if (step.pass && !step.pass->optional())
    step.pass->mutable_spec()->mutable_placement()->set_exclusive(true);
  return step;
}

}  // namespace gpujob::jobs
