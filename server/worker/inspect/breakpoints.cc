#include "server/worker/inspect/breakpoints.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/job_words.h"
#include "common/status.h"
#include "server/findings/explain.h"
#include "server/findings/kinds.h"
#include "server/tools/gdb_mi.h"
#include "server/tools/scanner.h"

namespace gpujob::inspect {
namespace {

using internal::PlannedLaunch;

absl::StatusOr<const internal::SourceText*> FindSource(const std::string& name,
                                                       const internal::Module& module) {
  constexpr size_t kMostNamed = 10;
  const std::string normal = std::filesystem::path(name).lexically_normal();
  std::vector<const internal::SourceText*> found;
  std::vector<std::string> paths;
  for (const internal::SourceText& source : module.sources()) {
    if (source.path() == name || source.path() == normal) return &source;
    if (source.path().ends_with("/" + normal)) found.push_back(&source);
    if (paths.size() <= kMostNamed)
      paths.push_back(paths.size() < kMostNamed ? source.path() : "…");
  }
  if (found.size() == 1) return found.front();
  return absl::InvalidArgumentError(fmt::format(
      "--break: {} of the job's files is {}; they are {}", found.empty() ? "none" : "more than one",
      name, paths.empty() ? "not source code" : fmt::format("{}", fmt::join(paths, ", "))));
}

// Whether the line, or the head of a block round it, says __global__ or __device__.
bool IsDeviceCode(std::string_view text, uint32_t line) {
  const auto marked = [](std::string_view code) {
    return tools::Has(code, "__global__") || tools::Has(code, "__device__");
  };
  std::vector<bool> open_blocks;
  std::string head;
  for (; line > 1; --line, text = tools::After(text, "\n")) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    for (const char c : whole.substr(0, whole.find("//"))) {
      if (c == '{') open_blocks.push_back(marked(head));
      if (c == '}' && !open_blocks.empty()) open_blocks.pop_back();
      head += c;
      if (c == '{' || c == '}' || c == ';') head.clear();
    }
  }
  return marked(head.append(text.substr(0, text.find('\n')))) ||
         std::ranges::count(open_blocks, true) > 0;
}

absl::StatusOr<std::string> LineOption(const v1::Location& place, const internal::Module& module) {
  GPUJOB_ASSIGN_OR_RETURN(const internal::SourceText* source, FindSource(place.file(), module));
  if (source->cubin_path().empty()) {
    return absl::InvalidArgumentError(
        fmt::format("--break: no code of the GPU's comes from {}", source->path()));
  }
  const auto lines =
      std::ranges::count(source->text(), '\n') + (source->text().ends_with('\n') ? 0 : 1);
  if (place.line() > lines) {
    return absl::InvalidArgumentError(fmt::format("--break: {} has no line {}; its last is {}",
                                                  source->path(), place.line(), lines));
  }
  // The two compilers spell a program's paths differently. That keeps a kernel's breakpoint from
  // sliding to the host's next line.
  std::string path = source->cubin_path();
  if (!module.executable().empty() && !IsDeviceCode(source->text(), place.line())) {
    path = (std::filesystem::path("/") / source->path()).lexically_normal().relative_path();
  }
  return fmt::format("--source {} --line {}", tools::QuoteMi(path), place.line());
}

absl::Status CheckIndex(std::string_view option, const v1::Dim3& index, const internal::Plan& plan,
                        const internal::Extent& (PlannedLaunch::*extent_of)() const) {
  for (const PlannedLaunch& launch : plan.launches()) {
    const internal::Extent& extent = (launch.*extent_of)();
    if (index.x() < extent.x() && index.y() < extent.y() && index.z() < extent.z())
      return absl::OkStatus();
  }
  if (plan.launches().empty()) return absl::OkStatus();  // A program makes its own.
  const internal::Extent& first = (plan.launches(0).*extent_of)();
  return absl::InvalidArgumentError(
      fmt::format("{}: the launch has no {}; its size is ({},{},{}), and indices count from 0",
                  option, FormatIndex(index), first.x(), first.y(), first.z()));
}

// Empty if any thread will do.
std::string ConditionOption(const v1::Dim3* block, const v1::Dim3* thread) {
  std::vector<std::string> terms;
  for (const auto& [name, index] : {std::pair("blockIdx", block), std::pair("threadIdx", thread)}) {
    if (index == nullptr) continue;
    terms.push_back(fmt::format("{0}.x=={1} && {0}.y=={2} && {0}.z=={3}", name, index->x(),
                                index->y(), index->z()));
  }
  return terms.empty() ? "" : fmt::format("-c \"{}\" ", fmt::join(terms, " && "));
}

}  // namespace

bool NeedsBreakpoint(const v1::Finding& suspect) {
  return suspect.kind() == findings::kOutOfBounds;
}

absl::StatusOr<std::vector<std::string>> BreakpointCommands(const internal::ExecuteRequest& request,
                                                            const internal::Module& module) {
  const v1::DebugMode& debug = request.debug();
  if (debug.has_thread()) {
    GPUJOB_RETURN_IF_ERROR(
        CheckIndex("--thread", debug.thread(), request.plan(), &PlannedLaunch::block));
  }
  if (debug.has_block()) {
    GPUJOB_RETURN_IF_ERROR(
        CheckIndex("--in-block", debug.block(), request.plan(), &PlannedLaunch::grid));
  }
  std::string condition = ConditionOption(debug.has_block() ? &debug.block() : nullptr,
                                          debug.has_thread() ? &debug.thread() : nullptr);
  std::vector<std::string> places;
  for (const v1::Location& breakpoint : debug.breakpoints()) {
    GPUJOB_ASSIGN_OR_RETURN(places.emplace_back(), LineOption(breakpoint, module));
  }
  if (places.empty() && debug.interactive() && !request.has_process()) {
    const internal::Kernel& first = module.kernels(request.plan().launches(0).kernel());
    places.push_back(LineOption(first.location(), module)
                         .value_or("--function " + tools::QuoteMi(first.symbol())));
  }
  if (const v1::Finding& suspect = request.suspect(); NeedsBreakpoint(suspect)) {
    if (const auto place = LineOption(suspect.location(), module); place.ok())
      places.push_back(*place);
    condition = ConditionOption(&suspect.threads(0).block(), &suspect.threads(0).thread());
  }
  // They are pending until the worker loads the module.
  for (std::string& place : places) place = fmt::format("-break-insert -f {}{}", condition, place);
  return places;
}

}  // namespace gpujob::inspect
