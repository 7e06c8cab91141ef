#include "server/node/swept_macros.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "server/node/source_words.h"

namespace gpujob::node {
namespace {

// In the words of NVRTC, of nvcc's preprocessor, or of glslang.
bool SaysRedefined(const std::string& message, const std::string& macro) {
  return absl::StrContains(message, fmt::format("redefinition of macro \"{}\"", macro)) ||
         absl::StrContains(message, fmt::format("\"{}\" redefined", macro)) ||
         (absl::StrContains(message, "Macro redefined") && message.ends_with(": " + macro));
}

// In GLSL, a macro of such a constant's name breaks its declaration.
bool IsSpecialised(const std::string& name, const internal::Compilation& compilation) {
  const auto declares = [&](const v1::Finding& finding) {
    const std::string& line = finding.location().text();
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t=()"));
    return std::ranges::count(words, "constant_id") > 0 && std::ranges::count(words, name) > 0;
  };
  const auto takes = [&](const internal::Kernel& kernel) {
    return std::ranges::any_of(kernel.parameters(),
                               [&](auto& one) { return one.has_preset() && one.name() == name; });
  };
  return compilation.has_module() ? std::ranges::any_of(compilation.module().kernels(), takes)
                                  : std::ranges::any_of(compilation.findings(), declares);
}

// So does one of a parameter's name, as in `int n)`.
bool IsParameter(const std::string& name, const internal::Compilation& compilation) {
  const auto declares = [&](const std::string& type, const std::string& word) {
    return absl::ascii_isalnum(type.back()) &&
           (word.starts_with(name + ',') || word.starts_with(name + ')'));
  };
  return std::ranges::any_of(compilation.findings(), [&](const v1::Finding& finding) {
    std::string line(absl::StripLeadingAsciiWhitespace(finding.location().text()));
    // A template's parameters take no arguments of the job's.
    if (line.starts_with("template")) line.erase(0, line.find('>'));
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    return finding.message().starts_with("expected a") &&
           std::ranges::adjacent_find(words, declares) != words.end();
  });
}

}  // namespace

std::string ObjectionToMacros(const internal::Pass& pass,
                              const internal::Compilation& compilation) {
  for (const std::string& macro : pass.swept_macros()) {
    const bool specialised = IsSpecialised(macro, compilation);
    if (specialised || IsParameter(macro, compilation)) {
      return fmt::format("{0} is a {1}; to sweep it, also give it as an argument: {0}=1", macro,
                         specialised ? "specialisation constant" : "parameter");
    }
    const auto finding = std::ranges::find_if(compilation.findings(), [&](const v1::Finding& one) {
      return SaysRedefined(one.message(), macro);
    });
    if (finding == compilation.findings().end()) continue;
    return fmt::format(
        "{1}:{2} defines {0} itself, so sweeping it would change nothing; put that "
        "line between #ifndef {0} and #endif",
        macro, finding->location().file(), finding->location().line());
  }
  return "";
}

void AddSweepHint(const internal::Pass& pass, v1::Finding& finding) {
  if (pass.swept_macros().empty() || finding.severity() != v1::Finding::ERROR) return;
  // For a number in place of a name, glslang expects a semicolon, and has the hint for a lost one.
  if (!finding.hint().empty() && !absl::StrContains(finding.message(), "CONSTANT, expecting"))
    return;
  const std::set<std::string_view> words = SourceWords(finding.location().text());
  // Those are about the macro's value.
  if (words.contains("static_assert") || absl::StrContains(finding.message(), "#error")) return;
  const auto macro = std::ranges::find_if(
      pass.swept_macros(), [&](const std::string& one) { return words.contains(one); });
  if (macro == pass.swept_macros().end()) return;
  finding.set_hint(fmt::format(
      "the sweep makes {0} a macro, so the code cannot declare it; {1}, or give the axis another "
      "name if it means something else",
      *macro,
      words.contains("template")
          ? fmt::format("for a template's parameter, write --kernel 'NAME<{}>'", *macro)
          : fmt::format("put a constant's declaration between #ifndef {} and #endif", *macro)));
}

}  // namespace gpujob::node
