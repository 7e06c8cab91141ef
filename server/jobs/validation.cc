#include "server/jobs/validation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "common/blob_digest.h"
#include "common/element_type.h"
#include "common/status.h"
#include "common/text.h"
#include "common/work.h"
#include "server/findings/checks.h"
#include "server/jobs/known_fields.h"
#include "server/jobs/process_validation.h"
#include "server/jobs/refusals.h"
#include "server/jobs/shader_validation.h"
#include "server/jobs/sweep_validation.h"

namespace gpujob::jobs {
namespace {

// Takes a value's name, the value, and how many structs or arrays it lies in.
using ValueVisitor = std::function<void(const std::string&, const v1::Value&, int)>;

void VisitValue(const auto& named, int depth, const ValueVisitor& visit) {
  visit(named.name(), named.value(), depth);
  for (const v1::Argument& part : named.value().fields().fields())
    VisitValue(part, depth + 1, visit);
}

// Visits each buffer, argument, symbol and expectation, and their parts.
void ForEachValue(const v1::JobSpec& spec, const ValueVisitor& visit) {
  for (const v1::Kernels* kernels : {&spec.kernels(), &spec.against().kernels()}) {
    for (const v1::Buffer& buffer : kernels->buffers()) VisitValue(buffer, 0, visit);
    for (const v1::Launch& launch : kernels->launches()) {
      for (const v1::Argument& argument : launch.arguments()) VisitValue(argument, 0, visit);
    }
    for (const v1::Symbol& symbol : kernels->symbols()) VisitValue(symbol, 0, visit);
  }
  for (const v1::Expectation& expectation : spec.expectations()) VisitValue(expectation, 0, visit);
}

std::vector<const v1::Content*> ContentsOf(const v1::JobSpec& spec) {
  std::vector<const v1::Content*> contents;
  for (const v1::File& file : spec.files()) contents.push_back(&file.content());
  if (const v1::Process* process = ProcessOf(spec)) {
    contents.push_back(&process->stdin());
    for (const v1::FolderEntry& entry : process->folder()) contents.push_back(&entry.content());
  }
  ForEachValue(spec, [&](const std::string&, const v1::Value& value, int) {
    if (value.has_array()) contents.push_back(&value.array().content());
  });
  return contents;
}

absl::Status CheckContents(const v1::JobSpec& spec, const v1::NodeLimits& limits) {
  uint64_t inline_bytes = 0;
  for (const v1::Content* content : ContentsOf(spec)) {
    if (content->has_blob()) GPUJOB_RETURN_IF_ERROR(Validate(content->blob(), limits));
    inline_bytes += content->data().size();
  }
  GPUJOB_RETURN_IF_ERROR(
      CheckBytes("the job's inline content", inline_bytes, "inline_bytes", limits.inline_bytes()));
  if (!spec.has_kernels()) {
    return CheckBytes("the job's list of files, with its inline content", spec.ByteSizeLong(),
                      limits::kProcessSpecBytes);
  }
  const absl::Status text = CheckBytes("the text of the job's paths, options and values",
                                       spec.ByteSizeLong() - inline_bytes, limits::kSpecTextBytes);
  return text.ok() ? text : Invalid("{}; send long lists as arrays", Message(text));
}

absl::Status CheckBuild(const v1::BuildOptions& build) {
  return CheckCount(build.defines_size() + build.include_dirs_size() + build.flags_size() +
                        build.libraries_size(),
                    limits::kBuildOptions);
}

// Gives the path in the one form that all its spellings share.
absl::StatusOr<std::string> CheckPath(const std::string& path) {
  GPUJOB_RETURN_IF_ERROR(CheckBytes("a file's path", path.size(), limits::kPathBytes));
  if (path.empty()) return Invalid("a file has no path");
  if (path.find('\0') != std::string::npos) {
    return Invalid("the path {} has a NUL character", Quoted(path));
  }
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  if (!normal.has_filename() || normal.filename() == "." || normal.filename() == "..") {
    return Invalid("the path {} names a folder, not a file", Quoted(path));
  }
  return normal.native();
}

absl::Status CheckFiles(const v1::JobSpec& spec, const v1::NodeLimits& limits) {
  GPUJOB_RETURN_IF_ERROR(CheckCount("files", spec.files_size(), limits.files()));
  std::set<std::string> paths;
  uint64_t bytes = 0;
  for (const v1::File& file : spec.files()) {
    GPUJOB_ASSIGN_OR_RETURN(std::string path, CheckPath(file.path()));
    if (!paths.insert(std::move(path)).second) {
      return Invalid("the job has the file {} twice", Quoted(file.path()));
    }
    bytes += std::min(SizeOf(file.content()), std::numeric_limits<uint64_t>::max() - bytes);
  }
  for (const std::string& path : paths) {
    const auto inside = paths.lower_bound(path + '/');
    if (inside != paths.end() && inside->starts_with(path + '/')) {
      return Invalid("{} is both a file and the folder of {}", Quoted(path), Quoted(*inside));
    }
  }
  return CheckBytes("the job's source", bytes, "source_bytes", limits.source_bytes());
}

absl::Status CheckArray(const v1::Array& array) {
  if (array.type() == v1::ELEMENT_TYPE_UNSPECIFIED) {
    return array.shape().empty() ? absl::OkStatus() : Invalid("it has a shape but no type");
  }
  const uint64_t size = SizeOf(array.content());
  if (ArrayBytes(array.type(), array.shape()) != size) {
    return Invalid("its {} bytes are not an array of {} with shape ({})", size,
                   TraitsOf(array.type()).suffix, fmt::join(array.shape(), ", "));
  }
  return CheckCount(array.shape_size(), limits::kDimensions);
}

absl::Status CheckParts(const v1::Kernels& kernels, const std::string& source,
                        const v1::JobSpec& spec, const v1::NodeLimits& limits) {
  if (std::ranges::find(spec.files(), source, &v1::File::path) == spec.files().end()) {
    return Invalid("the source {} is not among the job's files", Quoted(source));
  }
  GPUJOB_RETURN_IF_ERROR(CheckCount("launches", kernels.launches_size(), limits.launches()));
  GPUJOB_RETURN_IF_ERROR(CheckCount(kernels.buffers_size(), limits::kBuffers));
  GPUJOB_RETURN_IF_ERROR(CheckCount(kernels.symbols_size(), limits::kSymbols));
  return CheckBuild(kernels.build());
}

absl::Status CheckKernels(const v1::JobSpec& spec, const v1::NodeLimits& limits) {
  const std::string& source = spec.kernels().source();
  GPUJOB_RETURN_IF_ERROR(CheckParts(spec.kernels(), source, spec, limits));
  if (spec.kernels().launches().empty()) return Invalid("the job has no launch");
  const v1::Kernels& reference = spec.against().kernels();
  GPUJOB_RETURN_IF_ERROR(Annotate(
      CheckParts(reference, reference.source().empty() ? source : reference.source(), spec, limits),
      "the reference"));
  GPUJOB_RETURN_IF_ERROR(CheckCount(spec.expectations_size(), limits::kExpectations));

  uint64_t values = 0;
  absl::Status first_error;
  ForEachValue(spec, [&](const std::string& name, const v1::Value& value, int depth) {
    ++values;
    absl::Status status;
    if (value.kind_case() == v1::Value::KIND_NOT_SET) status = Invalid("it has no value");
    if (value.has_array()) status = CheckArray(value.array());
    if (std::cmp_greater(depth, limits::kValueDepth.most)) {
      status = Invalid("it is nested more than {} deep ({})", limits::kValueDepth.most,
                       limits::kValueDepth.name);
    }
    if (status.ok()) return;
    first_error.Update(Annotate(status, name.empty() ? "an argument" : Quoted(name)));
  });
  return first_error.ok() ? CheckCount(values, limits::kValues) : first_error;
}

absl::Status CheckMode(const v1::JobSpec& spec) {
  GPUJOB_RETURN_IF_ERROR(CheckCount(spec.check().tools_size(), limits::kTools));
  for (const std::string& tool : spec.check().tools()) {
    if (std::ranges::count(findings::kSanitizers, tool, findings::CheckOf) > 0) continue;
    return Invalid("there is no tool {}; there are memcheck, racecheck, synccheck and initcheck",
                   Quoted(tool));
  }
  GPUJOB_RETURN_IF_ERROR(CheckCount(spec.profile().most_kernels(), limits::kProfiledKernels));
  if (spec.has_kernels() &&
      (!spec.profile().kernel().empty() || spec.profile().most_kernels() > 0)) {
    return Invalid("only the profile of a program or a command can be narrowed to some kernels");
  }
  if (spec.has_against() && (!spec.has_kernels() || spec.has_debug())) {
    return Invalid("only kernels can be compared with a reference, and not under the debugger");
  }
  if (const double seconds = spec.bench().most_seconds(); !std::isfinite(seconds) || seconds < 0) {
    return Invalid("the time to sample for is {}; give a number of seconds", seconds);
  }
  if (spec.bench().warm() && !spec.has_kernels()) {
    return Invalid(
        "a program or a command is timed as it runs, so its cache is neither cold nor warm");
  }
  const v1::DebugMode& debug = spec.debug();
  GPUJOB_RETURN_IF_ERROR(CheckCount(debug.breakpoints_size(), limits::kBreakpoints));
  for (const v1::Location& breakpoint : debug.breakpoints()) {
    if (breakpoint.line() == 0) return Invalid("a breakpoint needs a line, from 1");
  }
  if ((debug.has_thread() || debug.has_block()) && debug.breakpoints().empty() &&
      !debug.interactive()) {
    return Invalid("choosing a thread or a block needs a breakpoint: --break FILE:LINE");
  }
  return absl::OkStatus();
}

absl::Status CheckLimits(const v1::Limits& asked, const v1::NodeLimits& limits) {
  const double timeout = asked.timeout_seconds();
  if (!(timeout >= 0)) return Invalid("the time limit is {}; give a number of seconds", timeout);
  if (timeout > limits.timeout_seconds()) {
    return Invalid("the time limit is {} s, over the server's limit of {} s (timeout_seconds)",
                   timeout, limits.timeout_seconds());
  }
  return CheckCount("retries", asked.retries(), limits.retries());
}

}  // namespace

absl::Status Validate(const v1::JobSpec& spec, const v1::NodeLimits& limits) {
  GPUJOB_RETURN_IF_ERROR(CheckAllKnown(spec));
  if (spec.work_case() == v1::JobSpec::WORK_NOT_SET) {
    return Invalid("the job has nothing to run; set `kernels`, `program` or `command`");
  }
  GPUJOB_RETURN_IF_ERROR(CheckContents(spec, limits));
  GPUJOB_RETURN_IF_ERROR(CheckFiles(spec, limits));
  GPUJOB_RETURN_IF_ERROR(spec.has_kernels() ? CheckKernels(spec, limits)
                                            : CheckProcess(spec, limits));
  GPUJOB_RETURN_IF_ERROR(CheckBuild(spec.program().build()));
  GPUJOB_RETURN_IF_ERROR(CheckSweep(spec));
  GPUJOB_RETURN_IF_ERROR(CheckMode(spec));
  GPUJOB_RETURN_IF_ERROR(CheckShader(spec));
  return CheckLimits(spec.limits(), limits);
}

absl::Status ValidateDigest(std::string_view digest) {
  if (IsDigest(digest)) return absl::OkStatus();
  return Invalid(
      "the digest {} is not a SHA-256 in 64 lower-case hexadecimal digits, alone or after `tree_`",
      Quoted(digest));
}

absl::Status Validate(const v1::Blob& blob, const v1::NodeLimits& limits) {
  GPUJOB_RETURN_IF_ERROR(ValidateDigest(blob.digest()));
  return CheckBytes("a blob", blob.size(), "blob_bytes", limits.blob_bytes());
}

std::vector<v1::Blob> BlobsOf(const v1::JobSpec& spec) {
  std::vector<v1::Blob> blobs;
  for (const v1::Content* content : ContentsOf(spec)) {
    if (content->has_blob()) blobs.push_back(content->blob());
  }
  return blobs;
}

}  // namespace gpujob::jobs
