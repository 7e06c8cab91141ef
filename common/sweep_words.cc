#include "common/sweep_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "common/emulation.h"
#include "common/figures.h"
#include "common/text.h"

namespace gpujob {
namespace {

using Point = v1::SweepPoint;

std::string SpreadOf(const Point& point) {
  const v1::Timing& timing = point.benchmark().kernels();
  if (timing.samples() < 2 || timing.median_ms() <= 0) return "";
  const double reach =
      std::max(timing.high_ms() - timing.median_ms(), timing.median_ms() - timing.low_ms());
  return fmt::format("±{:.1f}%", 100 * reach / timing.median_ms());
}

std::string RateCell(const v1::Rate& rate, std::string (*format)(double)) {
  if (rate.per_second() <= 0) return "";
  if (rate.ceiling_per_second() <= 0) return format(rate.per_second());
  return fmt::format("{} ({})", format(rate.per_second()),
                     FormatPercent(rate.per_second() / rate.ceiling_per_second()));
}

struct SweepColumn {
  std::string_view heading;
  std::string (*figure)(const Point& point);
};

constexpr auto kSweepColumns = std::to_array<SweepColumn>({
    {"Time", [](const Point& p) { return FormatTime(p.kernel_ms()); }},
    {"Interval", SpreadOf},
    {"Memory", [](const Point& p) { return RateCell(p.benchmark().bytes(), FormatByteRate); }},
    {"Arithmetic", [](const Point& p) { return RateCell(p.benchmark().flops(), FormatFlopRate); }},
    {"Speed-up",
     [](const Point& p) {
       return p.benchmark().has_reference() ? FormatRatio(p.benchmark().speedup()) : "";
     }},
    {"Registers",
     [](const Point& p) { return p.registers() > 0 ? fmt::to_string(p.registers()) : ""; }},
    {"Shared",
     [](const Point& p) { return p.shared_bytes() > 0 ? FormatBytes(p.shared_bytes()) : ""; }},
    {"Occupancy",
     [](const Point& p) { return p.occupancy() > 0 ? FormatPercent(p.occupancy()) : ""; }},
});

bool IsGood(const Point& point) { return point.status() == Point::GOOD; }

std::string ComparisonOf(const v1::SweepResult& sweep, const Point& point) {
  if (!point.verified_by().empty()) return "matches " + point.verified_by();
  const auto matches =
      std::ranges::count(sweep.points(), NamePoint(sweep, point), &Point::verified_by);
  return matches > 0 ? "the baseline" : "not compared";
}

std::string ResultOf(const v1::SweepResult& sweep, const Point& point, bool best) {
  if (!IsGood(point)) {
    return (point.status() == Point::SKIPPED ? "skipped: " : "failed: ") + point.reason();
  }
  const v1::Benchmark& benchmark = point.benchmark();
  std::vector<std::string> parts;
  if (best) parts.emplace_back("best");
  if (const std::string_view verdict = VerdictWords(benchmark.verdict()); !verdict.empty()) {
    parts.emplace_back(verdict);
  }
  parts.push_back(ComparisonOf(sweep, point));
  if (benchmark.noisy()) parts.emplace_back("noisy");
  if (benchmark.throttled()) parts.emplace_back("throttled");
  return fmt::to_string(fmt::join(parts, "; "));
}

Tone ToneOf(const Point& point, bool best) {
  if (IsGood(point)) return best ? Tone::kGood : Tone::kPlain;
  return point.status() == Point::SKIPPED ? Tone::kWarning : Tone::kBad;
}

// Within 1%, or with intervals that meet.
bool IsCloseTo(const Point& best, const Point& other) {
  constexpr double kMargin = 1.01;
  if (&other == &best || !IsGood(other) || other.problem() != best.problem()) return false;
  // One that is faster than the best has been ruled out.
  if (other.kernel_ms() < best.kernel_ms()) return false;
  return other.kernel_ms() <= kMargin * best.kernel_ms() ||
         (other.has_benchmark() &&
          other.benchmark().kernels().low_ms() <= best.benchmark().kernels().high_ms());
}

std::string NameRivals(const v1::SweepResult& sweep, const Point& best) {
  std::vector<const Point*> rivals;
  for (const Point& other : sweep.points()) {
    if (IsCloseTo(best, other)) rivals.push_back(&other);
  }
  if (rivals.empty()) return "";
  const Point* next = std::ranges::min(rivals, {}, &Point::kernel_ms);
  return fmt::format("; too close to call against {}{}", NamePoint(sweep, *next),
                     rivals.size() > 1 ? " and " + CountOf(rivals.size() - 1, "other") : "");
}

// Empty if no point was timed.
std::string HowTimed(const v1::Job& job) {
  const auto& points = job.sweep().points();
  const auto good = std::ranges::find_if(points, IsGood);
  if (good == points.end()) return "";
  if (IsEmulated(job)) return "the times are emulated, and say nothing about a GPU's";
  if (!good->has_benchmark()) return "each time is of one run; `gpujob bench` measures with care";
  uint64_t throttled = 0;
  for (const Point& point : points) throttled += point.benchmark().throttled_runs();
  return fmt::format("medians with 95% intervals, {} L2{}",
                     good->benchmark().cold() ? "cold" : "warm",
                     throttled > 0 ? ", " + CountOf(throttled, "throttled run") + " left out" : "");
}

}  // namespace

SweepTable TabulateSweep(const v1::Job& job) {
  const v1::SweepResult& sweep = job.sweep();
  SweepTable table;
  std::vector<SweepColumn> columns;
  for (const SweepColumn& column : kSweepColumns) {
    const auto has_it = [&](const Point& p) { return IsGood(p) && !column.figure(p).empty(); };
    if (std::ranges::none_of(sweep.points(), has_it)) continue;
    columns.push_back(column);
    table.headings.emplace_back(column.heading);
  }
  if (IsEmulated(job) && !columns.empty()) table.headings.front() += " (emulated)";

  for (int i = 0; i < sweep.points_size(); ++i) {
    const Point& point = sweep.points(i);
    SweepTable::Row& row = table.rows.emplace_back();
    for (int axis = 0; axis < sweep.names_size(); ++axis)
      row.values.push_back(ValueAt(point, axis));
    for (const SweepColumn& column : columns) {
      row.figures.push_back(IsGood(point) ? column.figure(point) : "");
    }
    row.result = ResultOf(sweep, point, IsBest(sweep, i));
    row.tone = ToneOf(point, IsBest(sweep, i));
  }
  return table;
}

std::vector<std::string> DescribeBest(const v1::Job& job) {
  const v1::SweepResult& sweep = job.sweep();
  std::vector<std::string> lines;
  for (int i = 0; i < sweep.points_size(); ++i) {
    if (!IsBest(sweep, i)) continue;
    const Point& best = sweep.points(i);
    std::vector<std::string> parts = {NamePoint(sweep, best), FormatTime(best.kernel_ms())};
    if (const v1::Benchmark& benchmark = best.benchmark(); benchmark.has_flops()) {
      parts.push_back(FormatFlopRate(benchmark.flops().per_second()));
    } else if (benchmark.has_bytes()) {
      parts.push_back(FormatByteRate(benchmark.bytes().per_second()));
    }
    lines.push_back(fmt::format("{}{}{}", fmt::join(parts, ", "),
                                IsEmulated(job) ? " (emulated)" : "", NameRivals(sweep, best)));
  }
  return lines;
}

std::string DescribeSweep(const v1::Job& job) {
  const auto& points = job.sweep().points();
  std::string text = CountOf(points.size(), "point");
  const v1::Outcome outcome = job.outcome();
  if (outcome == v1::OUTCOME_UNSPECIFIED) text += " so far";
  if (outcome == v1::CANCELLED || outcome == v1::INTERRUPTED) text = "stopped after " + text;
  for (const auto& [status, word] :
       {std::pair{Point::SKIPPED, "skipped"}, {Point::FAILED, "failed"}}) {
    const auto count = std::ranges::count(points, status, &Point::status);
    if (count > 0) text += fmt::format(", {} {}", count, word);
  }
  const std::string timing = HowTimed(job);
  return timing.empty() ? text : fmt::format("{} · {}", text, timing);
}

std::string NamePoint(const v1::SweepResult& sweep, const Point& point, int but_for) {
  std::vector<std::string> settings;
  for (int axis = 0; axis < sweep.names_size(); ++axis) {
    if (axis != but_for) settings.push_back(sweep.names(axis) + '=' + ValueAt(point, axis));
  }
  return fmt::to_string(fmt::join(settings, " "));
}

std::string ValueAt(const Point& point, int axis) {
  return axis < point.values_size() ? point.values(axis) : "";
}

bool IsBest(const v1::SweepResult& sweep, int index) {
  return std::ranges::count(sweep.best(), static_cast<uint32_t>(index)) > 0;
}

}  // namespace gpujob
