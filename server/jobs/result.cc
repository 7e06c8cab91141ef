#include "server/jobs/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "common/text.h"
#include "common/work.h"
#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/jobs/fit.h"
#include "server/jobs/modes/mode.h"

namespace gpujob::jobs {
namespace {

constexpr size_t kTitleBytes = 200;
constexpr size_t kErrorBytes = size_t{16} << 10;

void SetToNow(google::protobuf::Timestamp& time) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  time.set_seconds(seconds.count());
  time.set_nanos(static_cast<int32_t>(std::chrono::nanoseconds(now - seconds).count()));
}

double MillisecondsBetween(const google::protobuf::Timestamp& start,
                           const google::protobuf::Timestamp& end) {
  const double milliseconds = (1e3 * static_cast<double>(end.seconds() - start.seconds())) +
                              (1e-6 * (end.nanos() - start.nanos()));
  return std::max(milliseconds, 0.0);  // The clock may have been set back.
}

std::string FileNameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string TitleOf(const v1::Kernels& kernels) {
  std::vector<std::string_view> names;
  for (const v1::Launch& launch : kernels.launches()) {
    if (launch.kernel().empty() || std::ranges::count(names, launch.kernel()) > 0) continue;
    names.push_back(launch.kernel());
    if (names.size() == 3) break;
  }
  std::string title = FileNameOf(kernels.source());
  if (!names.empty()) title += fmt::format(" {}", fmt::join(names, ", "));
  return title;
}

std::string TitleOf(const v1::JobSpec& spec) {
  const v1::Process* process = ProcessOf(spec);
  if (process == nullptr) return TitleOf(spec.kernels());
  std::vector<std::string> words(process->arguments().begin(), process->arguments().end());
  if (spec.has_program()) words.insert(words.begin(), FileNameOf(spec.program().sources(0)));
  return fmt::format("{}", fmt::join(words, " "));
}

void AddTimings(const v1::Timings& step, v1::Timings& sum) {
  sum.set_queue_ms(sum.queue_ms() + step.queue_ms());
  sum.set_compile_ms(sum.compile_ms() + step.compile_ms());
  sum.set_upload_ms(sum.upload_ms() + step.upload_ms());
  sum.set_kernel_ms(sum.kernel_ms() + step.kernel_ms());
  sum.set_download_ms(sum.download_ms() + step.download_ms());
  sum.set_compile_cached(sum.compile_cached() || step.compile_cached());
  sum.set_device_shared(sum.device_shared() || step.device_shared());
}

// A check is complete only if it was complete every time.
void AddCheck(const v1::Check& check, v1::Job& job) {
  const auto earlier = std::ranges::find(*job.mutable_checks(), check.name(), &v1::Check::name);
  if (earlier == job.mutable_checks()->end()) {
    *job.add_checks() = check;
  } else if (earlier->status() == v1::Check::COMPLETE) {
    *earlier = check;
  }
}

void AddIfMissing(std::string_view name, v1::Job& job) {
  if (std::ranges::count(job.checks(), name, &v1::Check::name) > 0) return;
  *job.add_checks() =
      job.attempts() > 0
          ? findings::MakeCheck(name, v1::Check::CUT_SHORT, "the job did not run to its end")
          : findings::MakeCheck(name, v1::Check::UNAVAILABLE, "the job did not run");
}

}  // namespace

v1::Job NewJob(std::string id, std::string user, const v1::JobSpec& spec) {
  v1::Job job;
  job.set_id(std::move(id));
  job.set_user(std::move(user));
  job.set_title(std::string(Utf8Prefix(TitleOf(spec), kTitleBytes)));
  job.set_mode(NameOfMode(spec));
  job.set_phase(v1::ACCEPTED);
  SetToNow(*job.mutable_create_time());
  return job;
}

std::vector<v1::Event> Merge(internal::PassResult& result, v1::Job& job) {
  std::vector<v1::Event> news;
  for (const std::string& note : result.notes()) {
    if (std::ranges::count(job.notes(), note) > 0) continue;
    job.add_notes(note);
    news.emplace_back().set_note(note);
  }
  for (const v1::Finding& finding : result.findings()) {
    if (findings::AddGrouped(finding, *job.mutable_findings())) {
      *news.emplace_back().mutable_finding() = finding;
    }
  }
  for (const v1::Check& check : result.checks()) AddCheck(check, job);
  if (!result.outputs().empty()) *job.mutable_outputs() = std::move(*result.mutable_outputs());
  result.clear_outputs();
  job.mutable_launches()->MergeFrom(result.launches());
  job.mutable_profiles()->MergeFrom(result.profiles());
  if (result.has_benchmark()) *job.mutable_benchmark() = result.benchmark();
  if (result.has_sweep()) job.mutable_sweep()->MergeFrom(result.sweep());
  job.mutable_subgroup_runs()->MergeFrom(result.subgroup_runs());
  if (result.has_device()) *job.mutable_device() = result.device();
  if (result.has_stop()) *job.mutable_stop() = result.stop();
  for (v1::Artifact& artifact : *result.mutable_artifacts()) job.add_artifacts()->Swap(&artifact);
  result.clear_artifacts();
  AddTimings(result.timings(), *job.mutable_timings());
  job.set_stdout_cut(job.stdout_cut() || result.stdout_cut());
  job.set_stderr_cut(job.stderr_cut() || result.stderr_cut());
  if (result.has_process()) *job.mutable_process() = result.process();
  if (!result.files().empty()) *job.mutable_files() = std::move(*result.mutable_files());
  result.clear_files();
  return news;
}

void Conclude(const v1::JobSpec& spec, v1::Outcome outcome, const std::string& error,
              v1::Job& job) {
  job.set_phase(v1::FINISHED);
  job.clear_wait();
  job.set_outcome(outcome);
  job.set_error(std::string(Utf8Prefix(ToValidUtf8(error), kErrorBytes)));
  SetToNow(*job.mutable_finish_time());
  job.mutable_timings()->set_total_ms(MillisecondsBetween(job.create_time(), job.finish_time()));
  if (spec.mode_case() == v1::JobSpec::MODE_NOT_SET) AddIfMissing(findings::kErrorsCheck, job);
  for (const std::string& name : ChecksOf(spec)) AddIfMissing(name, job);
  FitInOneMessage(job);
}

std::string MissedChecks(const v1::JobSpec& spec, const v1::Job& job) {
  // Checks that were missed for one reason share a line.
  std::map<std::string, std::vector<std::string>> by_reason;
  std::vector<std::string> names = ChecksOf(spec);
  // No sanitizer sees a program's calls fail.
  if (spec.has_check() && !spec.has_kernels()) names.emplace(names.begin(), findings::kErrorsCheck);
  if (std::ranges::count(job.checks(), findings::kLoopsCheck, &v1::Check::name) > 0)
    names.emplace_back(findings::kLoopsCheck);
  for (std::string& name : names) {
    const auto check = std::ranges::find(job.checks(), name, &v1::Check::name);
    if (name == findings::kErrorsCheck) name = "the check for errors";
    if (check == job.checks().end()) {
      by_reason["did not run"].push_back(name);
    } else if (check->status() != v1::Check::COMPLETE) {
      const bool began = check->status() == v1::Check::CUT_SHORT;
      by_reason[(began ? "did not finish: " : "could not run: ") + check->detail()].push_back(name);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(by_reason.size());
  for (const auto& [reason, missed] : by_reason) {
    lines.push_back(fmt::format("{} {}", fmt::join(missed, ", "), reason));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

double AgeInMilliseconds(const v1::Job& job) {
  google::protobuf::Timestamp now;
  SetToNow(now);
  return MillisecondsBetween(job.create_time(), now);
}

v1::Job Summarize(const v1::Job& job) {
  v1::Job summary;
  summary.set_id(job.id());
  summary.set_user(job.user());
  summary.set_title(job.title());
  summary.set_mode(job.mode());
  summary.set_phase(job.phase());
  summary.set_outcome(job.outcome());
  summary.set_error(job.error());
  summary.set_attempts(job.attempts());
  *summary.mutable_create_time() = job.create_time();
  if (job.has_finish_time()) *summary.mutable_finish_time() = job.finish_time();
  if (job.has_device()) *summary.mutable_device() = job.device();
  if (job.has_timings()) *summary.mutable_timings() = job.timings();
  if (job.has_wait()) *summary.mutable_wait() = job.wait();
  return summary;
}

}  // namespace gpujob::jobs
