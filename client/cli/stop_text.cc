#include "client/cli/stop_text.h"

#include <fmt/format.h>

#include "client/cli/finding_text.h"
#include "common/job_words.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

std::string DescribeStop(const v1::DebugStop& stop) {
  std::string text = "stopped";
  if (stop.has_thread()) {
    text += " in " + NameThread(stop.thread());
  } else if (!stop.frames().empty()) {
    text += " in host code";
  }
  if (!stop.reason().empty()) text += ": " + stop.reason();
  if (!stop.detail().empty()) text += fmt::format(" ({})", stop.detail());
  return OneLine(text);
}

std::string RenderVariable(const v1::Variable& variable, const Palette& palette) {
  const std::string type = variable.type().empty() ? "" : OneLine(variable.type()) + ' ';
  return fmt::format("  {}{} = {}{}\n", palette.Paint(Style::kDim, type), OneLine(variable.name()),
                     EscapeControls(Hang(variable.value(), "    ")),
                     palette.Paint(Style::kDim, variable.parameter() ? "  (parameter)" : ""));
}

}  // namespace

std::string RenderStop(const v1::DebugStop& stop, const Palette& palette) {
  std::string text = palette.Paint(Style::kBold, DescribeStop(stop)) + '\n';
  for (int depth = 0; const v1::StackFrame& frame : stop.frames()) {
    const std::string place = NamePlace(frame.location());
    text += fmt::format("#{} {}{}{}\n{}", depth++,
                        palette.Paint(Style::kBold, OneLine(frame.function())),
                        place.empty() ? "" : " at ", place, RenderQuote(frame.location(), palette));
    for (const v1::Variable& variable : frame.variables())
      text += RenderVariable(variable, palette);
  }
  return text;
}

}  // namespace gpujob::cli
