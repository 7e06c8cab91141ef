#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/bench_words.h"
#include "common/emulation.h"
#include "common/text.h"
#include "server/report/sections.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

constexpr int kMostLaunches = 50;

std::string Percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0995 ? 1 : 0);
}

Html Gauge(std::string_view name, bool known, double share, const std::string& remark) {
  return "<div><dt>{}</dt><dd><strong>{}</strong>{}{}</dd></div>"_html(
      name, known ? Percent(share) : "–", Bar(0, known ? share : 0, "running"),
      Aside(known ? remark : "not measured"));
}

Html ProfileCard(const v1::KernelProfile& profile) {
  std::string occupancy = "of the warps";
  if (profile.has_possible_occupancy()) {
    occupancy = Percent(profile.possible_occupancy()) + " is possible";
  }
  if (!profile.occupancy_limit().empty()) occupancy += "; limited by " + profile.occupancy_limit();
  return R"(<div class="card profile"><h3><code>{}</code><span>{}</span></h3>
<dl>{}{}{}</dl></div>)"_html(
      profile.kernel(), Duration(profile.kernel_ms()),
      Gauge("Memory", profile.has_memory_share(), profile.memory_share(), "of peak bandwidth"),
      Gauge("Arithmetic", profile.has_arithmetic_share(), profile.arithmetic_share(),
            fmt::format("of the {} peak", profile.arithmetic_unit())),
      Gauge("Occupancy", profile.has_achieved_occupancy(), profile.achieved_occupancy(),
            occupancy));
}

// "32×8", without the dimensions at the end that are 1.
std::string Extent(const v1::Dim3& size) {
  if (size.z() > 1) return fmt::format("{}×{}×{}", size.x(), size.y(), size.z());
  return size.y() > 1 ? fmt::format("{}×{}", size.x(), size.y()) : std::to_string(size.x());
}

struct LaunchFigure {
  std::string_view heading;
  std::string text;
};

std::vector<LaunchFigure> FiguresOf(const v1::LaunchReport& launch, bool shader) {
  const auto count = [](uint32_t number) { return number > 0 ? std::to_string(number) : "–"; };
  const LaunchFigure grid = {"Grid", Extent(launch.grid())};
  const LaunchFigure shared = {"Shared", FormatBytes(uint64_t{launch.static_shared_bytes()} +
                                                     launch.dynamic_shared_bytes())};
  const LaunchFigure time = {"Time", launch.kernel_ms() > 0 ? Duration(launch.kernel_ms()) : "–"};
  if (shader) {
    return {grid,
            {"Workgroup", Extent(launch.block())},
            {"Subgroup size", count(launch.subgroup_size())},
            shared,
            time};
  }
  return {grid,
          {"Block", Extent(launch.block())},
          {"Registers", count(launch.registers())},
          shared,
          {"Local", FormatBytes(launch.local_bytes())},
          {"Max occupancy", launch.occupancy() > 0 ? Percent(launch.occupancy()) : "–"},
          time};
}

Html LaunchTable(const v1::Job& job, bool shader) {
  Html rows;
  for (int i = 0; i < std::min(job.launches_size(), kMostLaunches); ++i) {
    const v1::LaunchReport& launch = job.launches(i);
    Html cells;
    for (const LaunchFigure& one : FiguresOf(launch, shader)) cells += "<td>{}</td>"_html(one.text);
    rows += R"(<tr><th scope="row"><code>{}</code></th>{}</tr>)"_html(launch.kernel(), cells);
  }
  if (rows.empty()) return rows;
  Html head;
  for (const LaunchFigure& one : FiguresOf({}, shader)) head += "<th>{}</th>"_html(one.heading);
  return R"(<div class="card launches" tabindex="0"><table><thead><tr><th>Kernel</th>
{}</tr></thead>{}</table></div>)"_html(head, rows);
}

// The kernels of a program or a command.
Html UseTable(const v1::ProcessReport& process) {
  Html rows;
  for (int i = 0; i < std::min(process.kernels_size(), kMostLaunches); ++i) {
    const v1::KernelUse& use = process.kernels(i);
    Html cells;
    for (const std::string& cell :
         {Grouped(use.launches()), Extent(use.grid()), Extent(use.block()),
          std::to_string(use.registers()), FormatBytes(use.shared_bytes()),
          Duration(use.longest_ms()), Duration(use.total_ms())}) {
      cells += "<td>{}</td>"_html(cell);
    }
    rows += R"(<tr><th scope="row"><code>{}</code></th>{}</tr>)"_html(use.kernel(), cells);
  }
  if (rows.empty()) return rows;
  Html table = R"(<div class="card launches" tabindex="0"><table><thead><tr><th>Kernel</th>
<th>Launches</th><th>Grid</th><th>Block</th><th>Registers</th><th>Shared</th><th>Longest</th>
<th>In all</th></tr></thead>{}</table></div>)"_html(rows);
  if (process.kernels_size() > kMostLaunches) {
    table += Aside(fmt::format("These are the {} kernels that took longest.", kMostLaunches));
  }
  return table;
}

std::string_view Caveat(const v1::Job& job) {
  if (IsEmulated(job)) return "These times are an emulation's, and say nothing about a GPU's.";
  if (job.mode() == "check" || job.mode() == "debug") return "A launch under a tool is not timed.";
  if (job.has_benchmark()) return "The table is from the first run, before the timed ones.";
  if (!job.profiles().empty())
    return "The profiler starts each launch with cold caches; the table is from the plain run "
           "before it.";
  return job.timings().device_shared() ? "Other jobs ran on the device at the same time." : "";
}

}  // namespace

Html Kernels(const Subject& subject) {
  const v1::Job& job = subject.job;
  Html kernels;
  for (int i = 0; i < std::min(job.profiles_size(), kMostLaunches); ++i) {
    kernels += ProfileCard(job.profiles(i));
  }
  kernels += LaunchTable(job, RunsShader(subject));
  if (const int count = std::max(job.launches_size(), job.profiles_size()); count > kMostLaunches) {
    kernels += Aside(fmt::format("These are the first {} of {} launches.", kMostLaunches, count));
  }
  kernels += UseTable(job.process());
  if (!kernels.empty() && !Caveat(job).empty()) kernels += Aside(Caveat(job));
  return kernels;
}

Html TransferTable(const v1::ProcessReport& process) {
  Html rows;
  const auto add = [&](std::string_view way, const v1::Transfers& transfers) {
    if (transfers.count() == 0) return;
    rows += R"(<tr><th scope="row">{}</th><td>{}</td><td>{}</td><td>{}</td></tr>)"_html(
        way, Grouped(transfers.count()), FormatBytes(transfers.bytes()),
        Duration(transfers.total_ms()));
  };
  add("To the device", process.to_device());
  add("From the device", process.from_device());
  add("On the device", process.on_device());
  if (rows.empty()) return rows;
  return R"(<div class="card launches" tabindex="0"><table><thead><tr><th>Direction</th>
<th>Copies</th><th>Size</th><th>Time</th></tr></thead>{}</table></div>)"_html(rows);
}

}  // namespace gpujob::report
