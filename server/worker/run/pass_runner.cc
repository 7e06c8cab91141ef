#include "server/worker/run/pass_runner.h"

#include <optional>
#include <utility>

#include "common/status.h"
#include "server/findings/checks.h"
#include "server/os/write_behind.h"
#include "server/worker/run/changes.h"
#include "server/worker/run/expectations.h"
#include "server/worker/run/launcher.h"
#include "server/worker/run/precedents.h"
#include "server/worker/run/reference.h"
#include "server/worker/run/set_up.h"
#include "server/worker/run/shader_checks.h"
#include "server/worker/run/timing/benchmark.h"

namespace gpujob::run {
namespace {

absl::Status Download(Run& run, const JobFiles& files) {
  for (int i = 0; i < run.plan().outputs_size(); ++i) {
    const UniqueFd& file = files.outputs[i];
    v1::Content& content = *run.result.add_outputs()->mutable_array()->mutable_content();
    os::WriteBehind write_behind(file.get());
    const auto keep = [&](uint64_t offset, std::string_view bytes) {
      if (file) {
        write_behind.Follow(offset);
        return WriteAt(file.get(), offset, bytes);
      }
      content.mutable_data()->append(bytes);
      return absl::OkStatus();
    };
    GPUJOB_RETURN_IF_ERROR(run.bench.buffers()[run.plan().outputs(i).buffer()].Read(keep));
  }
  return absl::OkStatus();
}

absl::Status RunSteps(Run& run, Method& method, const JobFiles& files, const Companions& with) {
  const auto enter = [&](v1::Phase phase) {
    if (run.request.report_phases()) run.listener.OnPhase(phase);
  };
  GPUJOB_ASSIGN_OR_RETURN(const bool ready, SetUp(run));
  run.result.mutable_timings()->set_upload_ms(os::MillisecondsSince(run.start));
  if (!ready) {
    run.cut_short = "the kernel never ran";
    return absl::OkStatus();
  }

  enter(v1::RUNNING);
  GPUJOB_RETURN_IF_ERROR(LaunchAll(run, method));
  if (!run.cut_short.empty()) return absl::OkStatus();

  // A benchmark has most of its runs still to come.
  if (!run.plan().has_sampling()) enter(v1::DOWNLOADING);
  const auto download_start = os::Clock::now();
  GPUJOB_RETURN_IF_ERROR(Download(run, files));
  run.cut_short = run.unsound;
  if (!run.cut_short.empty()) return absl::OkStatus();
  GPUJOB_RETURN_IF_ERROR(CheckExpectations(run, files.expected));
  GPUJOB_RETURN_IF_ERROR(ComparePrecedents(run, files.precedents));
  GPUJOB_ASSIGN_OR_RETURN(const Changes changes, FindChanges(run));
  const double checking_ms = os::MillisecondsSince(download_start);

  // Its time is none of the job's phases.
  std::optional<Reference> reference;
  if (with.reference != nullptr) {
    GPUJOB_RETURN_IF_ERROR(
        reference.emplace(run, *with.reference, files.reference_arrays).Verify());
    if (!run.cut_short.empty()) return absl::OkStatus();
  }

  const auto conclusion_start = os::Clock::now();
  GPUJOB_RETURN_IF_ERROR(method.Conclude(run));
  run.result.mutable_timings()->set_download_ms(checking_ms +
                                                os::MillisecondsSince(conclusion_start));
  if (!run.plan().has_sampling()) return absl::OkStatus();

  return Benchmark(run, changes, reference ? &*reference : nullptr, files.expected, with.ceilings);
}

}  // namespace

absl::StatusOr<internal::PassResult> RunPass(Device& device, Method& method, Program& program,
                                             const internal::ExecuteRequest& request,
                                             const JobFiles& files, Listener& listener,
                                             const Companions& with) {
  const bool plain = method.tool() == internal::TOOL_UNSPECIFIED;
  Workbench bench(device, program, request.plan(), files.arrays,
                  plain ? Marks::kGuardsAndPoison : Marks::kNone);
  Run run = {device, program, request, listener, bench};
  device.RequireSubgroupSize(request.subgroup_size());
  GPUJOB_RETURN_IF_ERROR(RunSteps(run, method, files, with));
  if (!run.cut_short.empty()) {
    findings::CutChecksShort(method.tool(), request.plan(), run.cut_short, run.result);
  }
  if (run.is_shader()) ListShaderChecks(run);
  method.Finish(run);
  return std::move(run.result);
}

}  // namespace gpujob::run
