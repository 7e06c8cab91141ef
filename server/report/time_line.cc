#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/job_words.h"
#include "server/report/sections.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

struct Span {
  v1::Phase phase;
  std::string tool;
  double from_ms = 0;
  double to_ms = 0;
};

// A phase lasts until the next begins. The time before the first, and what the compiler's own time
// leaves of its phase, went to waiting.
std::vector<Span> SpansOf(const Subject& subject) {
  const v1::Timings& timings = subject.job.timings();
  std::vector<Span> spans = {{v1::QUEUED, "", 0, timings.total_ms()}};
  const auto begin = [&](v1::Phase phase, const std::string& tool, double at_ms) {
    if (phase == spans.back().phase && tool == spans.back().tool) return;
    at_ms = std::max(spans.back().from_ms, std::min(at_ms, timings.total_ms()));
    spans.back().to_ms = at_ms;
    spans.push_back({phase, tool, at_ms, timings.total_ms()});
  };
  for (const v1::Progress& progress : subject.progress) {
    const double compiled_ms = spans.back().from_ms + timings.compile_ms();
    if (spans.back().phase == v1::COMPILING && compiled_ms < progress.at_ms()) {
      begin(v1::QUEUED, "", compiled_ms);
    }
    const bool under_tool = progress.phase() > v1::QUEUED;
    begin(progress.phase(), under_tool ? progress.tool() : "", progress.at_ms());
  }
  constexpr double kNegligibleShare = 0.01;
  std::erase_if(spans, [&](const Span& span) {
    return span.phase == v1::QUEUED &&
           span.to_ms - span.from_ms < kNegligibleShare * timings.total_ms();
  });
  return spans;
}

Html SpanRow(const Span& span, double total_ms) {
  const std::string phase =
      span.phase == v1::QUEUED ? "waiting" : EnumWords(v1::Phase_Name(span.phase));
  std::string label = span.tool.empty() ? phase : span.tool;
  if (!span.tool.empty() && span.phase != v1::RUNNING) label += ": " + phase;
  return "<li><span>{}</span>{}<span>{}</span></li>"_html(
      label, Bar(span.from_ms / total_ms, span.to_ms / total_ms, phase),
      Duration(span.to_ms - span.from_ms));
}

}  // namespace

Html TimeLine(const Subject& subject) {
  const v1::Timings& timings = subject.job.timings();
  if (subject.progress.empty() || timings.total_ms() <= 0) return {};
  // A sweep may compile and run a thousand times, of which only the sums say anything.
  constexpr size_t kMostSpans = 40;
  Html rows;
  if (const std::vector<Span> spans = SpansOf(subject); spans.size() <= kMostSpans) {
    for (const Span& span : spans) rows += SpanRow(span, timings.total_ms());
    rows = R"(<ol class="card time">{}</ol>)"_html(rows);
  }
  const bool cached = timings.compile_cached() && subject.progress[0].phase() != v1::COMPILING;
  return "{}{}"_html(
      rows, Aside(fmt::format("{} in all: compile {}, queue {}, upload {}, kernel {}, download {}.",
                              Duration(timings.total_ms()),
                              cached ? "cached" : Duration(timings.compile_ms()),
                              Duration(timings.queue_ms()), Duration(timings.upload_ms()),
                              Duration(timings.kernel_ms()), Duration(timings.download_ms()))));
}

}  // namespace gpujob::report
