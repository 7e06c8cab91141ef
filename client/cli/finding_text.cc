#include "client/cli/finding_text.h"

#include <fmt/format.h>

#include <limits>

#include "common/job_words.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

// "scale.cu:3: ", or as much of that as is known.
std::string RenderPlace(const v1::Location& location, const Palette& palette) {
  const std::string place = NamePlace(location);
  return place.empty() ? "" : palette.Paint(Style::kBold, place + ':') + ' ';
}

// Blanks as wide as `text`, whatever the terminal makes of a tab.
std::string BlanksUnder(std::string_view text) {
  std::string blanks;
  for (const char byte : EscapeControls(text)) {
    blanks.append(Width({&byte, 1}), byte == '\t' ? '\t' : ' ');
  }
  return blanks;
}

// Its detail has the number already.
bool CountsElements(const v1::Finding& finding) { return finding.kind() == "unwritten-output"; }

}  // namespace

std::string NamePlace(const v1::Location& location) { return OneLine(FileAndLine(location)); }

std::string RenderQuote(const v1::Location& location, const Palette& palette) {
  const std::string& text = location.text();
  if (text.empty() || location.line() == 0) return "";
  const std::string gutter = fmt::format("{:>5} |", location.line());
  std::string quote = fmt::format("{} {}\n", palette.Paint(Style::kDim, gutter),
                                  EscapeControls(text.substr(0, text.find('\n'))));
  if (location.column() == 0 || location.column() > text.size() + 1) return quote;
  return quote + fmt::format("{} {}{}\n",
                             palette.Paint(Style::kDim, fmt::format("{:>{}}", '|', gutter.size())),
                             BlanksUnder(Utf8Prefix(text, location.column() - 1)),
                             palette.Paint(Style::kGood, "^"));
}

std::string DescribeCount(const v1::Finding& finding) {
  const bool minimum =
      finding.count_is_minimum() || finding.count() == std::numeric_limits<uint32_t>::max();
  if ((finding.count() <= 1 && !minimum) || CountsElements(finding)) return "";
  return fmt::format("seen {}{}", minimum ? "at least " : "", CountOf(finding.count(), "time"));
}

std::string RenderFinalCount(const v1::Finding& finding, const Palette& palette) {
  return fmt::format("{}{} {} in all: {} [{}]\n", RenderPlace(finding.location(), palette),
                     palette.Paint(Style::kNote, "note:"), DescribeCount(finding),
                     OneLine(finding.message()), OneLine(finding.kind()));
}

std::string RenderFinding(const v1::Finding& finding, const Palette& palette) {
  const bool error = finding.severity() == v1::Finding::ERROR;
  std::string text = fmt::format(
      "{}{} {} [{}]\n", RenderPlace(finding.location(), palette),
      error ? palette.Paint(Style::kError, "error:") : palette.Paint(Style::kWarning, "warning:"),
      palette.Paint(Style::kBold, Hang(finding.message(), "  ")), OneLine(finding.kind()));
  text += RenderQuote(finding.location(), palette);
  if (!finding.detail().empty()) {
    text += fmt::format("  {}\n", EscapeControls(Hang(finding.detail(), "  ")));
  }
  if (const std::string count = DescribeCount(finding); !count.empty()) {
    text += fmt::format("  {}\n", count);
  }
  for (const v1::Location& related : finding.related()) {
    text += fmt::format("{}{} {}\n{}", RenderPlace(related, palette),
                        palette.Paint(Style::kNote, "note:"),
                        related.label().empty() ? "related" : OneLine(related.label()),
                        RenderQuote(related, palette));
  }
  if (!finding.hint().empty()) {
    text += fmt::format("  {} {}\n", palette.Paint(Style::kNote, "hint:"),
                        EscapeControls(Hang(finding.hint(), "        ")));
  }
  return text;
}

}  // namespace gpujob::cli
