#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpujob/v1/job.pb.h"

// A benchmark in words, which the terminal and the page share.
namespace gpujob {

enum class Tone : uint8_t { kPlain, kGood, kWarning, kBad };

struct BenchFact {
  // "time", "memory".
  std::string_view name;
  // "102.4 µs".
  std::string figure;
  // What qualifies the figure.
  std::string remark;
  Tone tone = Tone::kPlain;
  // Of the device's ceiling.
  std::optional<double> share;
};

struct BenchFacts {
  // The times and the rates.
  std::vector<BenchFact> measures;
  // What they rest on, and what should make one doubt them.
  std::vector<BenchFact> conditions;
  // Only for a job that has a reference and succeeded.
  std::optional<BenchFact> verdict;
};

// For a job that has a benchmark.
BenchFacts DescribeBenchmark(const v1::Job& job);

// "faster", "slower" or "too close to call"; empty if there is no verdict.
std::string_view VerdictWords(v1::Benchmark::Verdict verdict);

}  // namespace gpujob
