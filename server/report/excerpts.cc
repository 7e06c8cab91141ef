#include "server/report/excerpts.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "common/job_words.h"
#include "common/shader.h"
#include "common/source_text.h"
#include "common/text.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

// Each of these is for the whole page.
constexpr size_t kLinesInWholeFiles = 2000;
constexpr size_t kLinesAroundPlaces = 3000;

constexpr uint32_t kContextLines = 4;
constexpr size_t kLineBytes = 400;

// By file.
std::map<std::string, std::set<uint32_t>> LinesAroundPlaces(const v1::Job& job) {
  std::map<std::string, std::set<uint32_t>> lines;
  size_t taken = 0;
  for (const v1::Location* place : PlacesOfInterest(job)) {
    if (taken >= kLinesAroundPlaces) break;
    const uint32_t first = place->line() - std::min(place->line(), kContextLines);
    for (uint32_t step = 0; step <= 2 * kContextLines; ++step) {
      if (lines[place->file()].insert(first + step).second) ++taken;
    }
  }
  return lines;
}

// A cubin, or SPIR-V.
bool IsBinary(std::string_view bytes) {
  return bytes.starts_with("\177ELF") || LooksLikeSpirv(bytes);
}

std::string Shortened(std::string_view line) {
  if (line.size() <= kLineBytes) return std::string(line);
  return fmt::format("{} …", Utf8Prefix(line, kLineBytes));
}

}  // namespace

Excerpts::Excerpts(const Subject& subject) {
  auto wanted = LinesAroundPlaces(subject.job);
  size_t room = kLinesInWholeFiles;
  for (const std::string& path : PathsOfInterest(subject)) {
    const v1::Content* content = ContentAt(subject.spec, path);
    if (content == nullptr || IsBinary(content->data())) continue;
    std::string text = DecodeSource(content->data());
    if (!text.empty() && !text.ends_with('\n')) text += '\n';

    Excerpt excerpt = {.path = path,
                       .id = fmt::format("s{}", files_.size() + 1),
                       .line_count = static_cast<uint32_t>(std::ranges::count(text, '\n'))};
    const bool whole = excerpt.line_count <= room;
    if (whole) room -= excerpt.line_count;
    const std::set<uint32_t>& around = wanted[path];
    std::string_view rest = text;
    for (uint32_t number = 1; !rest.empty(); ++number) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (whole || around.contains(number)) excerpt.lines[number] = Shortened(line);
      rest.remove_prefix(line.size() + 1);
    }
    if (excerpt.line_count > 0) files_.push_back(std::move(excerpt));
  }
}

Html Excerpts::Link(const v1::Location& location) const {
  const Excerpt* file = FileShowing(location);
  if (file == nullptr) return R"(<span class="place">{}</span>)"_html(FileAndLine(location));
  return R"(<a class="place" href="#{}-{}">{}</a>)"_html(file->id, location.line(),
                                                         FileAndLine(location));
}

const Excerpt* Excerpts::FileShowing(const v1::Location& location) const {
  const auto file = std::ranges::find(files_, location.file(), &Excerpt::path);
  return file != files_.end() && file->lines.contains(location.line()) ? &*file : nullptr;
}

}  // namespace gpujob::report
