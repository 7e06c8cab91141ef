#include "common/bench_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/emulation.h"
#include "common/figures.h"
#include "common/text.h"

namespace gpujob {
namespace {

BenchFact TimeFact(std::string_view name, const v1::Timing& timing, const v1::Job& job) {
  constexpr uint32_t kFewestForInterval = 6;
  std::string remark = "median of " + CountOf(timing.samples(), "run");
  if (timing.samples() > 1) {
    remark += fmt::format(", {} {} to {}",
                          timing.samples() < kFewestForInterval ? "from" : "95% interval",
                          FormatTime(timing.low_ms()), FormatTime(timing.high_ms()));
  }
  const char* mark = IsEmulated(job) ? " (emulated)" : "";
  return {name, FormatTime(timing.median_ms()) + mark, remark};
}

BenchFact RateFact(std::string_view name, const v1::Rate& rate, std::string (*format)(double),
                   const v1::Job& job) {
  BenchFact fact = {name, format(rate.per_second()) + (IsEmulated(job) ? " (emulated)" : "")};
  if (rate.ceiling_per_second() > 0) {
    fact.share = rate.per_second() / rate.ceiling_per_second();
    fact.remark = fmt::format("{} of the {} measured for {}", FormatPercent(*fact.share),
                              format(rate.ceiling_per_second()), rate.ceiling_name());
  }
  return fact;
}

BenchFact TransferFact(const v1::Benchmark& benchmark) {
  const double total_ms = benchmark.to_device_ms() + benchmark.from_device_ms();
  std::string remark =
      fmt::format("{} to the device, {} back", FormatTime(benchmark.to_device_ms()),
                  FormatTime(benchmark.from_device_ms()));
  if (const double kernels_ms = benchmark.kernels().median_ms(); kernels_ms > 0) {
    remark += fmt::format("; {} the kernels' time", FormatRatio(total_ms / kernels_ms));
  }
  return {"transfers", FormatTime(total_ms), remark};
}

std::vector<BenchFact> MeasuresOf(const v1::Job& job) {
  const v1::Benchmark& benchmark = job.benchmark();
  std::vector<BenchFact> facts = {TimeFact("time", benchmark.kernels(), job)};
  if (benchmark.has_reference()) facts.push_back(TimeFact("reference", benchmark.reference(), job));
  if (benchmark.has_bytes()) {
    facts.push_back(RateFact("memory", benchmark.bytes(), FormatByteRate, job));
  }
  if (benchmark.has_flops()) {
    facts.push_back(RateFact("arithmetic", benchmark.flops(), FormatFlopRate, job));
  }
  if (benchmark.has_to_device_ms() || benchmark.has_from_device_ms()) {
    facts.push_back(TransferFact(benchmark));
  }
  return facts;
}

BenchFact CacheFact(const v1::Benchmark& benchmark) {
  if (benchmark.cold()) return {"cache", "cold", "each run starts with no data in L2"};
  return {"cache", "warm", "data may stay in L2 from the run before"};
}

BenchFact ThrottlingFact(const v1::Benchmark& benchmark) {
  if (benchmark.throttled()) {
    return {"clocks", "throttled",
            "too few runs were at full speed, so these times are of throttled ones",
            Tone::kWarning};
  }
  if (benchmark.throttled_runs() == 0) return {"clocks", "never throttled"};
  return {"clocks", CountOf(benchmark.throttled_runs(), "throttled run") + " left out"};
}

bool PassedCheck(const v1::Job& job, const std::string& name) {
  return std::ranges::any_of(job.checks(), [&](const v1::Check& check) {
    return check.name() == name && check.status() == v1::Check::COMPLETE;
  });
}

BenchFact VerificationFact(const v1::Job& job) {
  if (job.outcome() != v1::SUCCEEDED) {
    return {"verified", "no", "the job did not succeed, so do not rely on these times", Tone::kBad};
  }
  const v1::Benchmark& benchmark = job.benchmark();
  std::vector<std::string> ways;
  if (benchmark.verified_runs() > 0) {
    ways.push_back(fmt::format("against the reference in {}, on {} inputs",
                               CountOf(benchmark.verified_runs(), "timed run"),
                               benchmark.inputs_varied() ? "changing" : "the same"));
  } else if (PassedCheck(job, "against")) {
    ways.emplace_back("against the reference, before timing");
  }
  if (PassedCheck(job, "expect")) ways.emplace_back("against the expected values, before timing");
  if (!ways.empty()) return {"verified", "yes", fmt::to_string(fmt::join(ways, "; "))};
  return {"verified", "no",
          job.has_process() ? "only its exit code and CUDA's errors were checked"
                            : "`--against` or `--expect` would compare the results"};
}

std::vector<BenchFact> ConditionsOf(const v1::Job& job) {
  const v1::Benchmark& benchmark = job.benchmark();
  std::vector<BenchFact> facts;
  if (IsEmulated(job)) {
    facts.push_back(
        {"device", "emulated", "these times say nothing about a GPU's", Tone::kWarning});
  } else if (!job.has_process()) {
    facts.push_back(CacheFact(benchmark));
  }
  if (benchmark.has_throttled_runs() || benchmark.throttled()) {
    facts.push_back(ThrottlingFact(benchmark));
  }
  if (benchmark.noisy()) {
    // A program's runs are limited in number too.
    facts.push_back({"noise", "high",
                     job.has_process()
                         ? "the times had not settled"
                         : "the times had not settled; `--sample-seconds` allows longer",
                     Tone::kWarning});
  }
  facts.push_back(VerificationFact(job));
  return facts;
}

BenchFact VerdictFact(const v1::Benchmark& benchmark) {
  BenchFact fact = {
      "verdict", std::string(VerdictWords(benchmark.verdict())),
      fmt::format("{} the reference's speed, 99% interval {} to {}",
                  FormatRatio(benchmark.speedup()), FormatRatio(benchmark.speedup_low()),
                  FormatRatio(benchmark.speedup_high()))};
  if (benchmark.verdict() == v1::Benchmark::FASTER) fact.tone = Tone::kGood;
  if (benchmark.verdict() == v1::Benchmark::SLOWER) fact.tone = Tone::kWarning;
  return fact;
}

}  // namespace

BenchFacts DescribeBenchmark(const v1::Job& job) {
  BenchFacts facts = {.measures = MeasuresOf(job), .conditions = ConditionsOf(job)};
  if (job.outcome() == v1::SUCCEEDED && !VerdictWords(job.benchmark().verdict()).empty()) {
    facts.verdict = VerdictFact(job.benchmark());
    if (IsEmulated(job)) facts.verdict->figure += " (emulated)";
  }
  return facts;
}

std::string_view VerdictWords(v1::Benchmark::Verdict verdict) {
  switch (verdict) {
    case v1::Benchmark::FASTER:
      return "faster";
    case v1::Benchmark::SLOWER:
      return "slower";
    case v1::Benchmark::TOO_CLOSE:
      return "too close to call";
    default:
      return "";
  }
}

}  // namespace gpujob
