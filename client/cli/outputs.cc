#include "client/cli/outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/npy.h"
#include "client/cli/progress.h"
#include "client/cli/values.h"
#include "client/lib/local_file.h"
#include "common/element_type.h"
#include "common/status.h"

namespace gpujob::cli {
namespace {

absl::StatusOr<v1::Output*> FindOutput(const std::string& name, v1::Job& job) {
  std::vector<std::string> names;
  for (v1::Output& output : *job.mutable_outputs()) {
    if (output.name() == name) return &output;
    names.push_back(fmt::format("`{}`", output.name()));
  }
  return absl::InvalidArgumentError(
      fmt::format("job {0} kept only {1}, not `{2}`; `gpujob rerun {0} --print {2}` gets it",
                  job.id(), fmt::join(names, ", "), name));
}

// The array's type and shape, checked against its size. Untyped bytes count as u8.
absl::StatusOr<v1::Array> TypeAndShapeOf(const v1::Output& output) {
  constexpr int kMostAxes = 64;
  const v1::Array& array = output.array();
  const uint64_t bytes =
      array.content().has_blob() ? array.content().blob().size() : array.content().data().size();
  v1::Array form;
  if (array.type() == v1::ELEMENT_TYPE_UNSPECIFIED) {
    form.set_type(v1::U8);
    form.add_shape(bytes);
    return form;
  }
  if (!IsKnown(array.type())) {
    return absl::UnimplementedError(
        fmt::format("`{}` has a type that this gpujob does not know; upgrade, or save it as .bin",
                    output.name()));
  }
  if (array.shape_size() > kMostAxes || ArrayBytes(array.type(), array.shape()) != bytes) {
    return absl::DataLossError(
        fmt::format("the server sent `{}` with a shape that does not fit it", output.name()));
  }
  form.set_type(array.type());
  *form.mutable_shape() = array.shape();
  return form;
}

// Gives `sink` the content in pieces that end between elements.
absl::Status DownloadElements(const v1::Output& output, size_t element_bytes, Session& session,
                              const client::Sink& sink) {
  std::string held;
  const auto align = [&](std::string_view bytes) {
    if (held.empty() && bytes.size() % element_bytes == 0) return sink(bytes);
    held += bytes;
    const size_t whole = held.size() - (held.size() % element_bytes);
    absl::Status taken = sink(std::string_view(held).substr(0, whole));
    held.erase(0, whole);
    return taken;
  };
  const TransferBar bar(session.console(), output.name());
  return session.client().Download(output.array().content(), align, bar.observer(), session.stop());
}

// A bfloat16 is the upper half of a float.
std::string WidenBFloat16(std::string_view bytes) {
  std::string wide(bytes.size() * 2, '\0');
  for (size_t at = 0; at < bytes.size(); at += 2) {
    wide[(2 * at) + 2] = bytes[at];
    wide[(2 * at) + 3] = bytes[at + 1];
  }
  return wide;
}

absl::Status SaveOutput(const v1::Output& output, const std::string& path, Session& session) {
  if (IsRawName(path)) {
    const TransferBar bar(session.console(), output.name());
    return session.client().DownloadFile(output.array().content(), path, bar.observer(),
                                         session.stop());
  }
  GPUJOB_ASSIGN_OR_RETURN(v1::Array form, TypeAndShapeOf(output));
  const size_t element_bytes = TraitsOf(form.type()).size;
  const bool widen = form.type() == v1::BF16;
  if (widen) {
    form.set_type(v1::F32);
    session.console().Note(
        fmt::format("NumPy has no bfloat16, so `{}` is saved as float32", output.name()));
  }
  GPUJOB_ASSIGN_OR_RETURN(client::PendingFile file, client::PendingFile::Create(path));
  GPUJOB_RETURN_IF_ERROR(file.Write(NpyHeader(form)));
  const auto write = [&](std::string_view bytes) {
    return widen ? file.Write(WidenBFloat16(bytes)) : file.Write(bytes);
  };
  GPUJOB_RETURN_IF_ERROR(DownloadElements(output, element_bytes, session, write));
  return file.Commit();
}

absl::Status PrintOutput(v1::Output& output, Session& session) {
  GPUJOB_ASSIGN_OR_RETURN(const v1::Array form, TypeAndShapeOf(output));
  Console& console = session.console();
  const bool json = session.options().json;
  std::string lead = json ? "" : fmt::format("{} = ", OneLine(output.name()));
  const auto write = [&](std::string_view text) {
    if (json) {
      output.mutable_text()->append(text);
    } else {
      console.Out(std::exchange(lead, "").append(text));
    }
  };
  ValuePrinter printer(
      form, {.abridged = !json && console.out_is_terminal(), .indent = Width(lead)}, write);
  const auto add = [&](std::string_view bytes) {
    printer.Add(bytes);
    return absl::OkStatus();
  };
  console.EndLine();
  GPUJOB_RETURN_IF_ERROR(DownloadElements(output, TraitsOf(form.type()).size, session, add));
  printer.Finish();
  if (!json) write("\n");
  return absl::OkStatus();
}

}  // namespace

absl::Status DeliverOutputs(const Wishes& wishes, v1::Job& job, Session& session) {
  // Files come first: a reader of standard output, such as `head`, may stop this command.
  for (const Wishes::Save& save : wishes.saves) {
    GPUJOB_ASSIGN_OR_RETURN(const v1::Output* output, FindOutput(save.name, job));
    GPUJOB_RETURN_IF_ERROR(SaveOutput(*output, save.path, session));
    session.console().Say(Style::kDim, "saved", fmt::format("`{}` as {}", save.name, save.path));
  }
  for (const std::string& name : wishes.prints) {
    GPUJOB_ASSIGN_OR_RETURN(v1::Output * output, FindOutput(name, job));
    GPUJOB_RETURN_IF_ERROR(PrintOutput(*output, session));
  }
  return absl::OkStatus();
}

}  // namespace gpujob::cli
