#include <fmt/format.h>

#include "common/job_words.h"
#include "server/report/sections.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

constexpr int kOpenFrames = 4;

Html Variables(const v1::StackFrame& frame) {
  Html rows;
  for (const v1::Variable& variable : frame.variables()) {
    rows += R"(<tr><th scope="row">{}{}</th><td class="type">{}</td><td>{}</td></tr>)"_html(
        variable.name(), variable.parameter() ? " <small>parameter</small>"_html() : Html(),
        variable.type(), variable.value());
  }
  return rows.empty() ? Aside("No variables.")
                      : R"(<table class="variables">{}</table>)"_html(rows);
}

}  // namespace

Html Stack(const v1::Job& job, const Excerpts& excerpts) {
  if (!job.has_stop()) return {};
  const v1::DebugStop& stop = job.stop();
  Html frames;
  for (int depth = 0; depth < stop.frames_size(); ++depth) {
    const v1::StackFrame& frame = stop.frames(depth);
    const bool open = depth < kOpenFrames && !frame.variables().empty();
    frames += R"(<details{}><summary><small>#{}</small> <b>{}</b> {}</summary>{}</details>)"_html(
        open ? " open" : "", depth, frame.function(), excerpts.Link(frame.location()),
        Variables(frame));
  }
  const std::string why =
      stop.detail().empty() ? stop.reason() : fmt::format("{}: {}", stop.reason(), stop.detail());
  return R"(<div class="card stack" id="stack"><p><b>{}</b> in {}</p>{}</div>)"_html(
      why, stop.has_thread() ? NameThread(stop.thread()) : "host code", frames);
}

}  // namespace gpujob::report
