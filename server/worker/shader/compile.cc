#include "server/worker/shader/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "common/shader.h"
#include "common/status.h"
#include "common/text.h"
#include "server/findings/finding.h"
#include "server/findings/quote.h"
#include "server/worker/compile/kernel_choice.h"
#include "server/worker/compile/options.h"
#include "server/worker/compile/rejected_name.h"
#include "server/worker/compile/stray_characters.h"
#include "server/worker/shader/binary.h"
#include "server/worker/shader/code.h"
#include "server/worker/shader/glsl.h"
#include "server/worker/shader/glsl_hints.h"
#include "server/worker/shader/reflect.h"

namespace gpujob::shader {
namespace {

constexpr size_t kMostFindings = 25;

using Request = internal::CompileRequest;

absl::StatusOr<int> ReadTargetFlag(const std::string& flag) {
  for (int minor = 0; minor <= kLatestVulkanMinor; ++minor) {
    if (flag == fmt::format("--target-env=vulkan1.{}", minor)) return minor;
  }
  return absl::InvalidArgumentError(
      fmt::format("the compiler option `{}` is not supported for shaders, which take only "
                  "--target-env=vulkan1.0 to vulkan1.{}",
                  flag, kLatestVulkanMinor));
}

absl::StatusOr<GlslOptions> ReadGlslOptions(v1::BuildOptions given) {
  GlslOptions options;
  for (const std::string& flag : given.flags()) {
    GPUJOB_ASSIGN_OR_RETURN(options.vulkan_minor, ReadTargetFlag(flag));
  }
  if (!given.libraries().empty()) {
    return absl::InvalidArgumentError("-l is for a whole program; a shader links no libraries");
  }
  given.clear_flags();
  GPUJOB_ASSIGN_OR_RETURN(const compile::Options vetted, compile::ReadOptions(given, ""));
  for (const compile::Macro& macro : vetted.macros) options.preamble += macro.directive;
  return options;
}

void AddDiagnostics(compile::Diagnostics diagnostics, const Request& request,
                    internal::Compilation& compilation) {
  std::ranges::stable_partition(diagnostics, compile::IsError);
  if (diagnostics.size() > kMostFindings) {
    compilation.add_notes(fmt::format("{} more of the compiler's messages are left out",
                                      diagnostics.size() - kMostFindings));
    diagnostics.resize(kMostFindings);
  }
  for (v1::Finding& finding : diagnostics) {
    if (finding.location().file().empty()) finding.mutable_location()->set_file(request.source());
    findings::QuoteSource(compilation.module().sources(), finding);
    if (finding.tool() == "glslang" && compile::IsError(finding)) AddGlslHint(finding);
    findings::AddGrouped(std::move(finding), *compilation.mutable_findings());
  }
}

// Both return no words if they have added an error.
Words FromGlsl(const Request& request, const Request::File& main, const GlslOptions& options,
               internal::Compilation& compilation) {
  const auto& folders = request.options().include_dirs();
  const compile::Sources sources(request, main, {folders.begin(), folders.end()},
                                 compile::Sources::Take::kIncluded);
  for (const compile::SourceFile& file : sources.files()) {
    internal::SourceText& text = *compilation.mutable_module()->add_sources();
    text.set_path(file.path);
    text.set_text(file.text);
  }
  Translation translation = TranslateGlsl(sources, options);
  compile::NameStrayCharacters(sources, translation.diagnostics);
  AddDiagnostics(std::move(translation.diagnostics), request, compilation);
  return std::move(translation.words);
}

Words FromSpirv(const Request& request, const Request::File& main,
                internal::Compilation& compilation) {
  if (!request.options().defines().empty() || !request.options().flags().empty()) {
    compilation.add_notes("SPIR-V is already compiled, so -D and compiler options do nothing");
  }
  std::variant<Words, v1::Finding> read = ReadSpirv(main.content());
  if (Words* words = std::get_if<Words>(&read)) return std::move(*words);
  AddDiagnostics({std::get<v1::Finding>(read)}, request, compilation);
  return {};
}

absl::StatusOr<const Instruction*> ChooseEntry(const Code& code, const std::string& wanted,
                                               const std::string& file) {
  std::vector<const Instruction*> entries;
  std::vector<compile::Candidate> candidates;
  for (const Instruction& one : code.instructions()) {
    if (one.op != spv::OpEntryPoint || one.words[1] != spv::ExecutionModelGLCompute) continue;
    // A driver could not be told such a name.
    if (one.Text(3).find("\uFFFD") != std::string::npos) {
      return absl::InvalidArgumentError(file + " is damaged: an entry point's name is not text");
    }
    entries.push_back(&one);
    candidates.push_back({{one.Text(3)}, one.Text(3)});
  }
  if (entries.empty()) {
    return absl::InvalidArgumentError(
        file + " has no compute entry point; a job cannot run vertex, fragment or other shaders");
  }
  const absl::StatusOr<compile::Candidate> chosen = compile::Choose(wanted, candidates, file);
  if (!chosen.ok()) return compile::About(compile::kRejectedKernel, wanted, chosen.status());
  return entries[std::ranges::find(candidates, chosen->symbol, &compile::Candidate::symbol) -
                 candidates.begin()];
}

absl::Status AddEntryPoints(const Request& request, const Words& words,
                            internal::Compilation& compilation) {
  internal::Module& module = *compilation.mutable_module();
  GPUJOB_ASSIGN_OR_RETURN(const Code code, Code::Read(words));
  if (module.sources().empty()) *module.mutable_sources() = code.EmbeddedSources();
  for (const std::string& wanted : request.kernels()) {
    GPUJOB_ASSIGN_OR_RETURN(const Instruction* entry, ChooseEntry(code, wanted, request.source()));
    GPUJOB_ASSIGN_OR_RETURN(Reflection reflection, Reflect(code, *entry));
    v1::Location& location = *reflection.kernel.mutable_location();
    if (location.file().empty()) location.set_file(request.source());
    findings::QuoteLine(module.sources(), location);
    *module.add_kernels() = std::move(reflection.kernel);
    for (const std::string& note : reflection.notes) {
      if (std::ranges::count(compilation.notes(), note) == 0) compilation.add_notes(note);
    }
  }
  if (code.Imports("NonSemantic.DebugPrintf")) {
    compilation.add_notes("debugPrintfEXT prints nothing here; write the values to a buffer");
  }
  return absl::OkStatus();
}

// INVALID_ARGUMENT is a rejection.
absl::StatusOr<internal::Compilation> CompileOrReject(const Request& request) {
  const auto main = std::ranges::find(request.files(), request.source(), &Request::File::path);
  if (main == request.files().end()) {
    return absl::InvalidArgumentError(request.source() + " is not among the job's files");
  }
  GPUJOB_ASSIGN_OR_RETURN(const GlslOptions options, ReadGlslOptions(request.options()));
  if (!request.variables().empty() && !request.variables_optional()) {
    const std::string& name = request.variables(0);
    return compile::About(
        compile::kRejectedVariable, name,
        absl::InvalidArgumentError(fmt::format(
            "a shader has no symbols; if `{}` is a uniform or a constant, give it as an argument",
            name)));
  }

  internal::Compilation compilation;
  const bool binary =
      LooksLikeSpirv(main->content()) || absl::EndsWithIgnoreCase(main->path(), ".spv");
  const Words words = binary ? FromSpirv(request, *main, compilation)
                             : FromGlsl(request, *main, options, compilation);
  if (words.empty()) {
    compilation.clear_module();
    return compilation;
  }
  GPUJOB_RETURN_IF_ERROR(AddEntryPoints(request, words, compilation));
  compilation.mutable_module()->set_spirv(words.data(), words.size() * sizeof(uint32_t));
  *compilation.mutable_module()->mutable_absent_variables() = request.variables();
  return compilation;
}

}  // namespace

absl::StatusOr<internal::Compilation> Compile(const internal::CompileRequest& request) {
  absl::StatusOr<internal::Compilation> compilation = CompileOrReject(request);
  if (!absl::IsInvalidArgument(compilation.status())) return compilation;
  internal::Compilation rejected;
  rejected.set_rejection(ToValidUtf8(Message(compilation.status())));
  compile::SetRejectedName(compilation.status(), rejected);
  return rejected;
}

}  // namespace gpujob::shader
