#include "client/cli/process_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "client/cli/table.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

// "256", "32x8".
std::string FormatExtent(const v1::Dim3& extent) {
  std::vector<uint32_t> sizes = {extent.x(), extent.y(), extent.z()};
  while (sizes.size() > 1 && sizes.back() <= 1) sizes.pop_back();
  return fmt::format("{}", fmt::join(sizes, "x"));
}

// The name of a library's kernel can fill a screen.
std::string ShortKernelName(const std::string& name) {
  constexpr size_t kLongest = 48;
  return name.size() <= kLongest ? name : fmt::format("{}…", Utf8Prefix(name, kLongest - 1));
}

std::string RenderKernels(const v1::ProcessReport& process, const Palette& palette) {
  constexpr int kMostRows = 5;
  if (process.kernels().empty()) return "";
  std::vector<Row> rows;
  for (const v1::KernelUse& use : process.kernels()) {
    if (rows.size() == kMostRows) break;
    rows.push_back({{FormatMilliseconds(use.total_ms())},
                    {fmt::to_string(use.launches())},
                    {FormatExtent(use.grid())},
                    {FormatExtent(use.block())},
                    {ShortKernelName(use.kernel())}});
  }
  std::string text =
      RenderTable({{"TIME", true}, {"LAUNCHES", true}, {"GRID", true}, {"BLOCK", true}, {"KERNEL"}},
                  std::move(rows), palette);
  if (process.kernels_size() <= kMostRows) return text;
  const std::string more = CountOf(process.kernels_size() - kMostRows, "more kernel");
  return text + palette.Paint(Style::kDim, fmt::format("{}, which --json lists", more)) + '\n';
}

}  // namespace

std::string RenderDeviceUse(const v1::ProcessReport& process, const Palette& palette) {
  std::vector<std::string> parts;
  const auto add = [&](const v1::Transfers& transfers, std::string_view where) {
    if (transfers.count() == 0) return;
    parts.push_back(fmt::format("{} {} the device in {}", FormatBytes(transfers.bytes()), where,
                                FormatMilliseconds(transfers.total_ms())));
  };
  add(process.to_device(), "to");
  add(process.from_device(), "from");
  add(process.on_device(), "within");
  std::string kernels = RenderKernels(process, palette);
  if (parts.empty()) return kernels;
  return kernels + palette.Paint(Style::kDim, fmt::format("copied {}", fmt::join(parts, ", "))) +
         '\n';
}

}  // namespace gpujob::cli
