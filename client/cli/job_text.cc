#include "client/cli/job_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/cli/check_text.h"
#include "client/cli/gpu_text.h"
#include "client/cli/process_text.h"
#include "client/cli/shader_text.h"
#include "client/cli/wait_text.h"
#include "common/bench_words.h"
#include "common/emulation.h"
#include "common/job_words.h"
#include "common/subgroup_words.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

std::string DescribeResources(const v1::LaunchReport& launch) {
  std::vector<std::string> parts;
  if (launch.subgroup_size() > 0) {
    parts.push_back(fmt::format("subgroups of {}", launch.subgroup_size()));
  }
  if (launch.registers() > 0) parts.push_back(CountOf(launch.registers(), "register"));
  parts.push_back(
      FormatBytes(uint64_t{launch.static_shared_bytes()} + launch.dynamic_shared_bytes()) +
      " shared");
  if (launch.local_bytes() > 0) parts.push_back(FormatBytes(launch.local_bytes()) + " local");
  if (launch.occupancy() > 0) {
    parts.push_back(fmt::format("{:.0f}% occupancy", 100 * launch.occupancy()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// What makes the kernel's time unlike that of a run on a GPU of its own.
std::string_view CaveatOnKernelTime(const v1::Job& job) {
  if (IsEmulated(job)) return " (emulated)";
  return job.timings().device_shared() ? " (beside other jobs)" : "";
}

std::string DescribeCompiling(const v1::Timings& timings) {
  return "compile " +
         (timings.compile_cached() ? "cached" : FormatMilliseconds(timings.compile_ms()));
}

std::string DescribeTimes(const v1::Job& job) {
  const v1::Timings& timings = job.timings();
  std::vector<std::string> parts = {DescribeCompiling(timings),
                                    "queue " + FormatMilliseconds(timings.queue_ms()),
                                    "upload " + FormatMilliseconds(timings.upload_ms())};
  // A kernel that was stopped has no time.
  if (timings.kernel_ms() > 0) {
    parts.push_back(fmt::format("{} {}{}", job.has_benchmark() ? "first run" : "kernel",
                                FormatMilliseconds(timings.kernel_ms()), CaveatOnKernelTime(job)));
  }
  if (timings.kernel_ms() > 0 || timings.download_ms() > 0) {
    parts.push_back("download " + FormatMilliseconds(timings.download_ms()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string DescribeProcessTimes(const v1::Job& job) {
  const v1::Timings& timings = job.timings();
  std::vector<std::string> parts;
  if (timings.compile_cached() || timings.compile_ms() > 0) {
    parts.push_back(DescribeCompiling(timings));
  }
  parts.push_back("queue " + FormatMilliseconds(timings.queue_ms()));
  parts.push_back("run " + FormatMilliseconds(job.process().run_ms()));
  if (timings.kernel_ms() > 0) {
    parts.push_back(fmt::format("kernels {}{}", FormatMilliseconds(timings.kernel_ms()),
                                CaveatOnKernelTime(job)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool HasArtifact(const v1::Job& job, const std::string& name) {
  return std::ranges::count(job.artifacts(), name, &v1::Artifact::name) > 0;
}

std::string RenderArtifacts(const v1::Job& job, const Palette& palette) {
  std::vector<std::string> names;
  for (const v1::Artifact& artifact : job.artifacts()) {
    // Those two have been passed on, or have a note of their own.
    if (artifact.name() == "stdout.bin" || artifact.name() == "stderr.bin") continue;
    names.push_back(artifact.name());
  }
  if (names.empty() || job.outcome() == v1::OUTCOME_UNSPECIFIED) return "";
  const std::string line =
      fmt::format("`gpujob fetch {}` saves {}", job.id(), fmt::join(names, ", "));
  return palette.Paint(Style::kDim, OneLine(line)) + '\n';
}

std::string RenderMeasures(const v1::Job& job, const Palette& palette) {
  if (job.has_process()) {
    return RenderDeviceUse(job.process(), palette) +
           palette.Paint(Style::kDim, DescribeProcessTimes(job)) + '\n';
  }
  if (job.launches().empty()) return "";
  std::string text;
  std::string last = DescribeTimes(job);
  if (job.launches_size() == 1) {
    last += " · " + DescribeResources(job.launches(0));
  } else {
    for (const v1::LaunchReport& launch : job.launches()) {
      const std::string time =
          launch.kernel_ms() > 0 ? ' ' + FormatMilliseconds(launch.kernel_ms()) : "";
      text += fmt::format("{}{} · {}\n", OneLine(launch.kernel()), time, DescribeResources(launch));
    }
  }
  return palette.Paint(Style::kDim, text + last) + '\n';
}

std::string RenderGpuUse(const v1::Job& job, const Palette& palette) {
  const std::string use = DescribeGpuUse(job);
  return use.empty() ? "" : palette.Paint(Style::kDim, use) + '\n';
}

std::string DescribeVerdict(const v1::Job& job) {
  if (job.has_wait()) return OneLine(DescribeWait(job.wait()));
  const uint64_t errors =
      std::ranges::count(job.findings(), v1::Finding::ERROR, &v1::Finding::severity);
  const uint64_t warnings = job.findings_size() - errors;
  std::vector<std::string> counts;
  if (const std::string ending = OneLine(DescribeEnding(job.process())); !ending.empty()) {
    counts.push_back(ending);
  }
  if (errors > 0) counts.push_back(CountOf(errors, "error"));
  if (warnings > 0) counts.push_back(CountOf(warnings, "warning"));
  return fmt::format("{}{}{}", StateOf(job), counts.empty() ? "" : ": ", fmt::join(counts, ", "));
}

}  // namespace

std::string PhaseName(v1::Phase phase) { return EnumWords(v1::Phase_Name(phase)); }

std::string StateOf(const v1::Job& job) {
  if (job.outcome() == v1::OUTCOME_UNSPECIFIED) return PhaseName(job.phase());
  return EnumWords(v1::Outcome_Name(job.outcome()));
}

Style StyleOf(const v1::Job& job) {
  switch (job.outcome()) {
    case v1::OUTCOME_UNSPECIFIED:
      return Style::kNote;
    case v1::SUCCEEDED:
      return Style::kGood;
    case v1::CANCELLED:
      return Style::kWarning;
    default:
      return Style::kError;
  }
}

std::string DeviceName(const v1::Device& device) {
  const bool unmarked = IsEmulated(device) && device.name().find("emulat") == std::string::npos;
  return unmarked ? device.name() + " (emulation)" : device.name();
}

std::string RenderProblems(const v1::Job& job, const Palette& palette) {
  std::string text;
  const auto note_cut = [&](std::string_view what, const std::string& kept) {
    text += fmt::format("{} the job's {} was cut after {}\n", palette.Paint(Style::kNote, "note:"),
                        what, FormatBytes(kept.size()));
  };
  if (job.stdout_cut() && !HasArtifact(job, "stdout.bin")) note_cut("output", job.stdout());
  if (job.stderr_cut() && !HasArtifact(job, "stderr.bin")) note_cut("error output", job.stderr());
  if (!job.error().empty()) {
    text += fmt::format("{} {}\n", palette.Paint(Style::kError, "error:"),
                        EscapeControls(Hang(job.error(), "  ")));
  }
  return text + RenderChecks(job, palette);
}

std::string RenderSummary(const v1::Job& job, const Palette& palette) {
  std::vector<std::string> parts = {palette.Paint(StyleOf(job), DescribeVerdict(job))};
  if (const std::string names = NameCheckingTools(job); !names.empty()) parts.push_back(names);
  if (const std::string sizes = DescribeSubgroupRuns(job); !sizes.empty()) parts.push_back(sizes);
  if (!job.device().name().empty()) parts.push_back(OneLine(DeviceName(job.device())));
  if (job.attempts() > 1) parts.push_back(CountOf(job.attempts(), "attempt"));
  if (job.outcome() != v1::OUTCOME_UNSPECIFIED) {
    parts.push_back(FormatMilliseconds(job.timings().total_ms()));
  }
  parts.push_back("job " + OneLine(job.id()));
  return fmt::format("{}{}{}{}{}\n", RenderSubgroupRuns(job, palette),
                     RenderArtifacts(job, palette), RenderMeasures(job, palette),
                     RenderGpuUse(job, palette), fmt::join(parts, " · "));
}

}  // namespace gpujob::cli
