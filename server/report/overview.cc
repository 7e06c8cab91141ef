#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "common/figures.h"
#include "common/job_words.h"
#include "common/subgroup_words.h"
#include "common/text.h"
#include "server/findings/kinds.h"
#include "server/report/sections.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

bool IsComplete(const v1::Check& check) { return check.status() == v1::Check::COMPLETE; }

// "1 error, 2 warnings". Only complete checks can be read as clean.
std::string Tally(const v1::Job& job) {
  const uint64_t errors =
      std::ranges::count(job.findings(), v1::Finding::ERROR, &v1::Finding::severity);
  const uint64_t warnings = job.findings_size() - errors;
  const uint64_t gaps = job.checks_size() - std::ranges::count_if(job.checks(), IsComplete);
  std::vector<std::string> parts;
  if (errors > 0) parts.push_back(CountOf(errors, "error"));
  if (warnings > 0) parts.push_back(CountOf(warnings, "warning"));
  if (gaps > 0) parts.push_back(CountOf(gaps, "check") + " not complete");
  if (parts.empty()) parts.emplace_back("no findings");
  if (const std::string ending = DescribeEnding(job.process()); !ending.empty()) {
    parts.insert(parts.begin(), ending);
  }
  const std::string sizes = DescribeSubgroupRuns(job);
  return fmt::format("{}{}{}", fmt::join(parts, ", "), sizes.empty() ? "" : " · ", sizes);
}

std::string_view MoodOf(const v1::Job& job) {
  if (job.outcome() == v1::SUCCEEDED) return job.findings().empty() ? "good" : "warning";
  return job.outcome() == v1::CANCELLED ? "warning" : "error";
}

// "97% busy, 1.2 GiB, 312 W".
std::string PeaksOf(const v1::GpuUse& use) {
  std::vector<std::string> parts;
  if (use.has_peak_utilization()) parts.push_back(FormatPercent(use.peak_utilization()) + " busy");
  if (use.has_peak_memory_bytes()) parts.push_back(FormatBytes(use.peak_memory_bytes()));
  if (use.has_peak_power_watts()) parts.push_back(fmt::format("{:.0f} W", use.peak_power_watts()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Html Facts(const v1::Job& job) {
  Html facts;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) facts += "<div><dt>{}</dt><dd>{}</dd></div>"_html(name, value);
  };
  add("Device", job.device().name());
  add("Time", Duration(job.timings().total_ms()));
  const v1::GpuUse& use = job.gpu_use();
  const std::string shared = job.timings().device_shared() ? ", with other jobs" : "";
  add("The GPU at its peak" + shared, PeaksOf(use));
  if (use.has_energy_joules()) {
    add("Energy" + shared,
        fmt::format("{} in {}", FormatEnergy(use.energy_joules()), Duration(1000 * use.seconds())));
  }
  add("Attempts", job.attempts() > 1 ? std::to_string(job.attempts()) : "");
  add("Job", job.id());
  add("Finished", absl::StrReplaceAll(UtcTime(job.finish_time()), {{"T", " "}, {"Z", " UTC"}}));
  return R"(<dl class="facts">{}</dl>)"_html(facts);
}

Html CheckCard(const v1::Job& job, const v1::Check& check) {
  // No one tool compares the sizes, so that check's findings go by their kind.
  const auto found = std::ranges::count_if(job.findings(), [&](const v1::Finding& finding) {
    return check.name() ==
           (check.name() == findings::kSubgroupSize ? finding.kind() : finding.tool());
  });
  std::string status = EnumWords(v1::Check::Status_Name(check.status()));
  if (found > 0) status += ", " + CountOf(found, "finding");
  // Findings do not always name their check, so a complete one is green only in a job with none.
  std::string_view mood = job.findings().empty() ? "good" : "plain";
  if (!IsComplete(check)) mood = "warning";
  if (found > 0) mood = MoodOf(job);
  return R"(<li class="card {}"><b>{}</b> <span class="status">{}</span>{}</li>)"_html(
      mood, check.name(), status, check.detail().empty() ? Html() : Aside(check.detail()));
}

}  // namespace

Html Overview(const v1::Job& job) {
  std::string outcome = EnumWords(v1::Outcome_Name(job.outcome()));
  outcome[0] = absl::ascii_toupper(outcome[0]);
  return R"(<header><p class="brand"><b>gpujob</b> {}</p><h1>{}</h1>
<div class="verdict {}"><p><strong>{}</strong> {}</p>{}</div>{}</header>
)"_html(job.mode(), job.title(), MoodOf(job), outcome, Tally(job),
        job.error().empty() ? Html() : "<pre>\n{}</pre>"_html(job.error()), Facts(job));
}

Html Checks(const v1::Job& job) {
  Html cards;
  for (const v1::Check& check : job.checks()) cards += CheckCard(job, check);
  return cards.empty() ? cards : R"(<ul class="checks">{}</ul>)"_html(cards);
}

}  // namespace gpujob::report
