#include "server/report/csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/emulation.h"
#include "common/job_words.h"
#include "common/sweep_words.h"
#include "common/text.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

// A spreadsheet reads these as the start of a formula; some read the full-width ones so too.
bool ReadsAsFormula(const std::string& text) {
  static constexpr auto kStarts =
      std::to_array<std::string_view>({"=", "+", "-", "@", "＝", "＋", "－", "＠"});
  const std::string start(absl::StripLeadingAsciiWhitespace(text));
  double number = 0;
  const bool decimal = text.find_first_not_of("+-.0123456789eE") == std::string::npos &&
                       absl::SimpleAtod(text, &number);
  return !decimal && std::ranges::any_of(kStarts, [&](auto one) { return start.starts_with(one); });
}

// Semicolons and tabs are quoted too, as some spreadsheets split at them.
std::string CsvField(std::string_view raw) {
  std::string text = EscapeControls(raw);
  if (ReadsAsFormula(text)) text.insert(0, "'");
  if (text.find_first_of("\",;\t\n") == std::string::npos) return text;
  return fmt::format("\"{}\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

// One row, which knows its headings. What is unknown has an empty field.
class CsvRow {
 public:
  void Add(std::string heading, const auto& value, bool known = true) {
    fields_.emplace_back(std::move(heading), known ? fmt::to_string(value) : "");
  }

  // An axis goes before the others, and gives way to a heading that has its name.
  void AddAxis(std::string name, std::string value) {
    while (std::ranges::count(fields_, name, &Field::first) > 0) name += '_';
    fields_.emplace(fields_.begin(), std::move(name), std::move(value));
  }

  std::string Headings() const { return Line(&Field::first); }
  std::string Values() const { return Line(&Field::second); }

 private:
  using Field = std::pair<std::string, std::string>;

  std::string Line(std::string Field::* part) const {
    std::vector<std::string> texts;
    texts.reserve(fields_.size());
    for (const Field& field : fields_) texts.push_back(CsvField(field.*part));
    return fmt::format("{}\r\n", fmt::join(texts, ","));
  }

  std::vector<Field> fields_;
};

void AddSpread(const std::string& prefix, const v1::Timing& timing, CsvRow& row) {
  const bool known = timing.samples() > 0;
  row.Add(prefix + "low_ms", timing.low_ms(), known);
  row.Add(prefix + "high_ms", timing.high_ms(), known);
  row.Add(prefix + "samples", timing.samples(), known);
}

void AddRate(const std::string& name, const v1::Rate& rate, bool known, CsvRow& row) {
  row.Add(name + "_per_run", rate.per_run(), known);
  row.Add(name + "_per_second", rate.per_second(), known);
  row.Add(name + "_ceiling_per_second", rate.ceiling_per_second(), rate.has_ceiling_per_second());
}

void AddBenchmark(const v1::Benchmark& benchmark, CsvRow& row) {
  const bool timed = benchmark.has_kernels();
  AddSpread("", benchmark.kernels(), row);
  row.Add("noisy", benchmark.noisy(), timed);
  row.Add("cold", benchmark.cold(), timed);
  row.Add("throttled_runs", benchmark.throttled_runs(), benchmark.has_throttled_runs());
  row.Add("throttled", benchmark.throttled(), timed);
  AddRate("bytes", benchmark.bytes(), benchmark.has_bytes(), row);
  AddRate("flops", benchmark.flops(), benchmark.has_flops(), row);
  row.Add("to_device_ms", benchmark.to_device_ms(), benchmark.has_to_device_ms());
  row.Add("from_device_ms", benchmark.from_device_ms(), benchmark.has_from_device_ms());

  const bool contest = benchmark.has_reference();
  row.Add("reference_ms", benchmark.reference().median_ms(), contest);
  AddSpread("reference_", benchmark.reference(), row);
  row.Add("verdict", VerdictWords(benchmark.verdict()));
  row.Add("speedup", benchmark.speedup(), contest);
  row.Add("speedup_low", benchmark.speedup_low(), contest);
  row.Add("speedup_high", benchmark.speedup_high(), contest);
  row.Add("verified_runs", benchmark.verified_runs(), contest);
  row.Add("inputs_varied", benchmark.inputs_varied(), contest);
}

// As it was measured, or else as it was required; 0 if it is not known.
uint32_t SubgroupSizeOf(const Subject& subject) {
  return subject.job.launches().empty() ? subject.spec.placement().subgroup_size()
                                        : subject.job.launches(0).subgroup_size();
}

CsvRow RowOf(const Subject& subject, const v1::SweepPoint& point, bool best) {
  const v1::Job& job = subject.job;
  const bool good = point.status() == v1::SweepPoint::GOOD;
  const bool swept = job.sweep().names_size() > 0;
  CsvRow row;
  row.Add("status", EnumWords(v1::SweepPoint::Status_Name(point.status())));
  row.Add("best", best, swept);
  row.Add("problem", point.problem(), swept && good);
  row.Add("kernel_ms", point.kernel_ms(), good);
  AddBenchmark(point.benchmark(), row);
  row.Add("verified_by", point.verified_by());
  if (RunsShader(subject)) {
    const uint32_t size = SubgroupSizeOf(subject);
    row.Add("subgroup_size", size, good && size > 0);
    row.Add("shared_bytes", point.shared_bytes(), good);
  } else {
    row.Add("registers", point.registers(), point.registers() > 0);
    row.Add("shared_bytes", point.shared_bytes(), good && !job.has_process());
    row.Add("occupancy", point.occupancy(), point.occupancy() > 0);
  }
  row.Add("device", job.device().name());
  row.Add("emulated", IsEmulated(job));
  row.Add("reason", point.reason());
  for (int axis = job.sweep().names_size() - 1; axis >= 0; --axis) {
    row.AddAxis(job.sweep().names(axis), ValueAt(point, axis));
  }
  return row;
}

// A benchmark, as the one point of a sweep without axes.
v1::SweepPoint LonePoint(const Subject& subject) {
  const v1::Job& job = subject.job;
  v1::SweepPoint point;
  if (job.outcome() != v1::SUCCEEDED) {
    const auto error =
        std::ranges::find(job.findings(), v1::Finding::ERROR, &v1::Finding::severity);
    point.set_status(v1::SweepPoint::FAILED);
    point.set_reason(error == job.findings().end() ? job.error() : error->message());
    if (point.reason().empty()) point.set_reason(EnumWords(v1::Outcome_Name(job.outcome())));
    return point;
  }
  point.set_status(v1::SweepPoint::GOOD);
  point.set_kernel_ms(job.benchmark().kernels().median_ms());
  *point.mutable_benchmark() = job.benchmark();
  if (!subject.spec.expectations().empty()) point.set_verified_by("the expected values");
  if (subject.spec.has_against()) point.set_verified_by("the reference");
  if (!job.launches().empty()) {
    const v1::LaunchReport& launch = job.launches(0);
    point.set_registers(launch.registers());
    point.set_shared_bytes(launch.static_shared_bytes() + launch.dynamic_shared_bytes());
    point.set_occupancy(launch.occupancy());
  }
  return point;
}

}  // namespace

absl::StatusOr<std::string> Csv(const Subject& subject) {
  const v1::Job& job = subject.job;
  if (!subject.spec.has_sweep() && !subject.spec.has_bench()) {
    return absl::FailedPreconditionError(fmt::format(
        "job {} is neither a benchmark nor a sweep, so it has no CSV report", job.id()));
  }
  std::string text = RowOf(subject, {}, false).Headings();
  if (!subject.spec.has_sweep()) return text + RowOf(subject, LonePoint(subject), false).Values();
  for (int i = 0; i < job.sweep().points_size(); ++i) {
    text += RowOf(subject, job.sweep().points(i), IsBest(job.sweep(), i)).Values();
  }
  return text;
}

}  // namespace gpujob::report
