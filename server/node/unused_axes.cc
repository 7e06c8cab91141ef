#include "server/node/unused_axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/text.h"
#include "server/node/source_words.h"

namespace gpujob::node {
namespace {

constexpr auto kLaunchOptions =
    std::to_array<std::string_view>({"block", "grid", "threads", "shared", "kernel"});
// How the names begin that are read by the headers which the compiler includes unasked.
constexpr auto kToolkitPrefixes = std::to_array<std::string_view>({"_", "NDEBUG", "CUDA", "NV"});

// What some code names. It views the modules that were added.
struct Vocabulary {
  void Add(const internal::Module& module) {
    for (const internal::SourceText& source : module.sources()) {
      words.merge(SourceWords(source.text()));
      pastes = pastes || absl::StrContains(source.text(), "##");
    }
  }

  // Whether a macro that is not among the words can have an effect all the same.
  bool MayRead(std::string_view macro) const {
    const auto begins = [&](std::string_view prefix) { return macro.starts_with(prefix); };
    return pastes || words.contains("include") || std::ranges::any_of(kToolkitPrefixes, begins);
  }

  std::set<std::string_view> words;
  bool pastes = false;
};

// What to add to the complaint, if anything.
std::string AdviceOnAxis(const std::string& axis, const Vocabulary& code,
                         const internal::Module& module) {
  if (const std::string option = absl::AsciiStrToLower(axis);
      std::ranges::count(kLaunchOptions, option) > 0) {
    return fmt::format("; to sweep --{0}, write --{0} {1} --sweep {1}=…", option,
                       absl::AsciiStrToUpper(axis));
  }
  std::vector<std::string> sweepable;
  for (const internal::Kernel& kernel : module.kernels()) {
    for (const internal::Parameter& one : kernel.parameters()) sweepable.push_back(one.name());
  }
  for (const std::string_view word : code.words) {
    if (absl::ascii_isupper(word.front())) sweepable.emplace_back(word);
  }
  const std::optional<std::string> nearest = NearestWord(axis, sweepable);
  return nearest ? fmt::format("; did you mean `{}`?", *nearest) : "";
}

}  // namespace

void ReportUnusedAxes(const internal::Pass& pass, const internal::Compilation& compilation,
                      const internal::Compilation* reference, internal::PassResult& result) {
  if (pass.needed_macros().empty() || !compilation.has_module()) return;
  if (reference != nullptr && !reference->has_module()) return;
  Vocabulary code;
  code.Add(compilation.module());
  if (reference != nullptr) code.Add(reference->module());
  for (const std::string& axis : pass.needed_macros()) {
    if (code.words.contains(axis)) continue;
    const std::string advice = AdviceOnAxis(axis, code, compilation.module());
    if (code.MayRead(axis)) {
      result.add_notes(fmt::format(
          "{} is swept, but neither the source nor the command names it, so it changes nothing "
          "unless a toolkit header or a pasted token reads that macro{}",
          axis, advice));
    } else if (result.rejection().empty()) {
      result.set_rejection(fmt::format(
          "{} is swept, but neither the source nor the command uses it{}", axis, advice));
    }
  }
}

}  // namespace gpujob::node
