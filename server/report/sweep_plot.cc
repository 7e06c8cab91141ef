#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "common/emulation.h"
#include "common/figures.h"
#include "common/sweep_words.h"
#include "server/report/line_plot.h"
#include "server/report/sections.h"

namespace gpujob::report {
namespace {

// What the points are compared by.
struct Measure {
  std::string name;
  double (*of)(const v1::SweepPoint& point);
  std::string (*format)(double);
  bool more_is_better = false;
};

bool IsPlottable(double value) { return std::isnormal(value) && value > 0; }

// The indices of the points that have a time.
std::vector<int> TimedPoints(const v1::SweepResult& sweep) {
  std::vector<int> timed;
  for (int i = 0; i < sweep.points_size(); ++i) {
    const v1::SweepPoint& point = sweep.points(i);
    if (point.status() == v1::SweepPoint::GOOD && IsPlottable(point.kernel_ms()))
      timed.push_back(i);
  }
  return timed;
}

// The times of different problems say little beside each other, so rates stand in where they can.
Measure ChooseMeasure(const v1::SweepResult& sweep, const std::vector<int>& timed) {
  using Point = v1::SweepPoint;
  std::set<uint32_t> problems;
  for (const int i : timed) problems.insert(sweep.points(i).problem());
  const std::vector<Measure> rates = {
      {"Arithmetic", [](const Point& p) { return p.benchmark().flops().per_second(); },
       FormatFlopRate, true},
      {"Memory", [](const Point& p) { return p.benchmark().bytes().per_second(); }, FormatByteRate,
       true}};
  for (const Measure& rate : rates) {
    const auto has_it = [&](int i) { return IsPlottable(rate.of(sweep.points(i))); };
    if (problems.size() > 1 && std::ranges::all_of(timed, has_it)) return rate;
  }
  return {"Time", [](const Point& p) { return p.kernel_ms(); }, FormatTime};
}

// "32", "1e6", "0x100" or "1<<20".
std::optional<double> NumberIn(const std::string& text) {
  constexpr double kLargest = 1e100;
  const size_t shift = text.find("<<");
  double number = 0;
  int bits = 0;
  if (!absl::SimpleAtod(text.substr(0, shift), &number) ||
      (shift != std::string::npos && !absl::SimpleAtoi(text.substr(shift + 2), &bits))) {
    return std::nullopt;
  }
  number = std::ldexp(number, bits);
  return std::abs(number) < kLargest ? std::optional(number) : std::nullopt;
}

// Empty unless the axis's values are numbers that differ from each other.
std::map<double, std::string> ColumnsOf(const v1::SweepResult& sweep, int axis) {
  std::map<double, std::string> columns;
  for (const v1::SweepPoint& point : sweep.points()) {
    const std::string value = ValueAt(point, axis);
    const std::optional<double> number = NumberIn(value);
    if (!number || columns.emplace(*number, value).first->second != value) return {};
  }
  return columns;
}

LinePlot::Mark MarkOf(const v1::SweepResult& sweep, int index, const Measure& measure) {
  const v1::SweepPoint& point = sweep.points(index);
  const double value = measure.of(point);
  const auto at = [&](double ms) {
    if (!IsPlottable(ms)) return value;
    return measure.more_is_better ? value * point.kernel_ms() / ms : ms;
  };
  const v1::Timing& timing = point.benchmark().kernels();
  const auto [low, high] = std::minmax({at(timing.low_ms()), at(timing.high_ms())});
  return {value, low, high, fmt::format("{}: {}", NamePoint(sweep, point), measure.format(value)),
          IsBest(sweep, index)};
}

// Along the axis that has the most numbers, with a line for each setting of the others. Nothing if
// no axis has two numbers, or the lines are too many to tell apart.
std::optional<LinePlot> AsLines(const v1::SweepResult& sweep, const std::vector<int>& timed,
                                const Measure& measure) {
  LinePlot plot = {.y_name = measure.name, .format_y = measure.format};
  int along = 0;
  for (int axis = 0; axis < sweep.names_size(); ++axis) {
    std::map<double, std::string> columns = ColumnsOf(sweep, axis);
    if (columns.size() <= plot.columns.size()) continue;
    plot.columns = std::move(columns);
    plot.x_name = sweep.names(axis);
    along = axis;
  }
  if (plot.columns.size() < 2 || timed.size() < 2) return std::nullopt;

  for (const int index : timed) {
    const v1::SweepPoint& point = sweep.points(index);
    const std::string name = NamePoint(sweep, point, /*but_for=*/along);
    auto line = std::ranges::find(plot.lines, name, &LinePlot::Line::name);
    if (line == plot.lines.end()) line = plot.lines.insert(line, {name});
    if (plot.lines.size() > LinePlot::kMostLines) return std::nullopt;
    line->marks[NumberIn(point.values(along)).value_or(0)] = MarkOf(sweep, index, measure);
  }
  return plot;
}

// A bar for each point, the best first.
Html AsBars(const v1::SweepResult& sweep, std::vector<int> timed, const Measure& measure) {
  constexpr size_t kMostBars = 20;
  const auto value = [&](int index) { return measure.of(sweep.points(index)); };
  std::ranges::stable_sort(timed, {}, [&](int index) {
    return std::pair(!IsBest(sweep, index), measure.more_is_better ? -value(index) : value(index));
  });
  const size_t all = timed.size();
  timed.resize(std::min(all, kMostBars));
  const double most = value(std::ranges::max(timed, {}, value));
  Html rows;
  for (const int index : timed) {
    rows += "<li><code>{}</code>{}<span>{}</span></li>"_html(
        NamePoint(sweep, sweep.points(index)),
        Bar(0, value(index) / most, IsBest(sweep, index) ? "best" : "running"),
        measure.format(value(index)));
  }
  const std::string cut =
      all > kMostBars ? fmt::format(" (the best {} of {})", kMostBars, all) : "";
  return R"(<figure class="card plot"><figcaption>{}{}</figcaption>
<ol class="ranks">{}</ol></figure>)"_html(measure.name, cut, rows);
}

}  // namespace

Html SweepPlot(const v1::Job& job) {
  const v1::SweepResult& sweep = job.sweep();
  const std::vector<int> timed = TimedPoints(sweep);
  if (timed.empty()) return {};
  Measure measure = ChooseMeasure(sweep, timed);
  if (IsEmulated(job)) measure.name += " (emulated)";
  measure.name += measure.more_is_better ? ": more is better" : ": less is better";
  const std::optional<LinePlot> lines = AsLines(sweep, timed, measure);
  return lines ? Draw(*lines) : AsBars(sweep, timed, measure);
}

}  // namespace gpujob::report
