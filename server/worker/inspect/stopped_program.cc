#include "server/worker/inspect/stopped_program.h"

#include <fmt/format.h>

#include "common/job_words.h"
#include "common/status.h"
#include "server/findings/explain.h"
#include "server/tools/gdb_stop.h"
#include "server/tools/scanner.h"

namespace gpujob::inspect {

std::optional<v1::DebugStop> FocusOnKernel(Gdb& gdb) {
  if (!gdb.Ask(R"(-interpreter-exec console "cuda device 0")").ok()) return std::nullopt;
  auto stop = tools::StopOf(gdb.Ask("-cuda-focus-query block thread").value_or(tools::MiRecord()));
  if (stop) stop->set_reason("interrupt");
  return stop;
}

absl::Status AddFrames(Gdb& gdb, const internal::Module& module, v1::DebugStop& stop) {
  constexpr int kMostFrames = 24;
  GPUJOB_ASSIGN_OR_RETURN(const auto stack,
                          gdb.Ask(fmt::format("-stack-list-frames 0 {}", kMostFrames - 1)));
  for (const tools::MiValue& frame : stack["stack"].items) {
    GPUJOB_RETURN_IF_ERROR(gdb.Ask("-stack-select-frame " + frame["level"].text).status());
    const auto values = gdb.Ask("-stack-list-variables --all-values");
    const auto types = gdb.Ask("-stack-list-variables --simple-values");
    *stop.add_frames() = tools::FrameOf(frame, values.value_or(tools::MiRecord()),
                                        types.value_or(tools::MiRecord()), module);
  }
  return gdb.Ask("-stack-select-frame 0").status();
}

void FocusOnThread(Gdb& gdb, const v1::Thread& thread, v1::DebugStop& stop) {
  const auto size_of = [&](const char* axis) {
    const auto answer = gdb.Ask(fmt::format("-data-evaluate-expression blockDim.{}", axis));
    return tools::LeadingNumber(answer.value_or(tools::MiRecord())["value"].text).value_or(1024);
  };
  const uint64_t width = size_of("x");
  const uint64_t height = size_of("y");
  const auto warp_of = [&](const v1::Thread& one) {
    const v1::Dim3& at = one.thread();
    return std::pair(FormatIndex(one.block()),
                     (at.x() + (width * (at.y() + (height * at.z())))) / 32);
  };
  const std::string command = fmt::format("cuda block {} thread {}", FormatIndex(thread.block()),
                                          FormatIndex(thread.thread()));
  if (warp_of(thread) == warp_of(stop.thread()) &&
      gdb.Ask("-interpreter-exec console " + tools::QuoteMi(command)).ok()) {
    *stop.mutable_thread() = thread;
  }
}

}  // namespace gpujob::inspect
