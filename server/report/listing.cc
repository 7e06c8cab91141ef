#include <algorithm>
#include <map>
#include <utility>

#include "common/job_words.h"
#include "common/text.h"
#include "server/report/heat_map.h"
#include "server/report/highlighter.h"
#include "server/report/sections.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

struct Annotation {
  std::string_view mood;  // The line's class.
  Html below;
};
using Annotations = std::map<LineKey, Annotation>;

Annotations AnnotationsOf(const v1::Job& job, const Excerpts& excerpts) {
  Annotations annotations;
  const auto add = [&](const v1::Location& location, std::string_view mood, const Html& below) {
    Annotation& annotation = annotations[KeyOf(location)];
    if (annotation.mood.empty() || mood == "error") annotation.mood = mood;
    annotation.below += below;
  };

  const auto& frames = job.stop().frames();
  const auto innermost = std::ranges::find_if(frames, &v1::StackFrame::has_location);
  if (innermost != frames.end()) {
    add(innermost->location(), "stop",
        R"(<p class="pointer stop"><a href="#stack">{} stopped here</a></p>)"_html(
            NameThread(job.stop().thread())));
  }
  for (int index = 0; index < std::min(job.findings_size(), kMostFindings); ++index) {
    const v1::Finding& finding = job.findings(index);
    add(finding.location(), LevelOf(finding), FindingCard(job, index, excerpts));
    for (const v1::Location& related : finding.related()) {
      if (KeyOf(related) == KeyOf(finding.location())) continue;
      add(related, LevelOf(finding),
          R"(<p class="pointer {}">{} · <a href="#f{}">{} at {}</a></p>)"_html(
              LevelOf(finding), Prose(related.label().empty() ? "related" : related.label()),
              index + 1, finding.kind(), FileAndLine(finding.location())));
    }
  }
  return annotations;
}

Html Gap(uint32_t lines) {
  return lines == 0 ? Html() : R"(<p class="gap">{} not shown</p>)"_html(CountOf(lines, "line"));
}

Html ListFile(const Excerpt& file, const HeatMap& heat, Annotations& annotations) {
  Html rows;
  Highlighter highlighter;
  uint32_t last = 0;
  for (const auto& [number, text] : file.lines) {
    if (number != last + 1) highlighter = {};
    rows += Gap(number - std::exchange(last, number) - 1);
    const Annotation& annotation = annotations[{file.path, number}];
    rows += R"(<div class="line {}" id="{}-{}"><a href="#{}-{}">{}</a><code>{}</code>{}</div>
{})"_html(annotation.mood, file.id, number, file.id, number, number, highlighter.Line(text),
          heat.Cells({file.path, number}), annotation.below);
  }
  rows += Gap(file.line_count - last);
  return R"(<div class="card file"><div class="name"><b>{}</b>{}</div>
{}</div>)"_html(file.path, heat.Headings(), rows);
}

}  // namespace

Html Listing(const v1::Job& job, const Excerpts& excerpts) {
  if (excerpts.files().empty()) return {};
  const HeatMap heat(job);
  Annotations annotations = AnnotationsOf(job, excerpts);
  Html listing;
  for (const Excerpt& file : excerpts.files()) listing += ListFile(file, heat, annotations);
  return listing += heat.Legend();
}

}  // namespace gpujob::report
