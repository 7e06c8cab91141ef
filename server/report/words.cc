#include "server/report/words.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <limits>

#include "server/findings/kinds.h"

namespace gpujob::report {

std::string_view LevelOf(const v1::Finding& finding) {
  return finding.severity() == v1::Finding::ERROR ? "error" : "warning";
}

std::string Grouped(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", Grouped(number / 1000), number % 1000);
}

std::string Compact(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  std::string_view prefixes = "kMGTPE";
  double value = static_cast<double>(number) / 1000;
  for (; value >= 999.5; prefixes.remove_prefix(1)) value /= 1000;
  return fmt::format("{:.{}f}{}", value, value < 9.95 ? 1 : 0, prefixes.front());
}

std::string Duration(double milliseconds) {
  if (milliseconds < 0.00001) return "0 ms";
  if (milliseconds < 0.9995) return fmt::format("{:.3g} µs", milliseconds * 1000);
  if (milliseconds < 999.5) return fmt::format("{:.3g} ms", milliseconds);
  return fmt::format("{:.{}f} s", milliseconds / 1000, milliseconds < 100'000 ? 2 : 0);
}

std::string UtcTime(const google::protobuf::Timestamp& time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<time_t>(time.seconds())));
}

std::string Occurrences(const v1::Finding& finding) {
  // That one counts elements, and its detail has the number.
  if (finding.count() <= 1 || finding.kind() == findings::kUnwrittenOutput) return "";
  const bool minimum =
      finding.count_is_minimum() || finding.count() == std::numeric_limits<uint32_t>::max();
  return fmt::format("seen {}{} times", minimum ? "at least " : "", Grouped(finding.count()));
}

}  // namespace gpujob::report
