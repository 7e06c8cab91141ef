#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/exit_code.h"
#include "client/cli/job_text.h"
#include "client/cli/json.h"
#include "client/cli/shader_text.h"
#include "client/cli/table.h"
#include "client/cli/tool_text.h"
#include "client/cli/wait_text.h"
#include "common/status.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

Row JobRow(const v1::Job& job) {
  const time_t created = job.create_time().seconds();
  tm local = {};
  const bool ended = job.outcome() != v1::OUTCOME_UNSPECIFIED;
  return {{job.id()},
          {job.mode()},
          {StateOf(job), StyleOf(job)},
          {localtime_r(&created, &local) ? fmt::format("{:%Y-%m-%d %H:%M:%S}", local) : ""},
          {ended ? FormatMilliseconds(job.timings().total_ms()) : ""},
          {DeviceName(job.device())},
          {job.title()}};
}

std::string RenderJobs(const v1::ListResponse& listed, bool with_users, const Palette& palette) {
  std::vector<Column> columns = {{"ID"},   {"MODE"},   {"STATE"}, {"CREATED"},
                                 {"TIME"}, {"DEVICE"}, {"TITLE"}};
  if (with_users) columns.insert(columns.begin() + 1, {"USER"});
  std::vector<Row> rows;
  for (const v1::Job& job : listed.jobs()) {
    Row& row = rows.emplace_back(JobRow(job));
    if (with_users) row.insert(row.begin() + 1, {job.user()});
  }
  return RenderTable(columns, std::move(rows), palette);
}

Row DeviceRow(const v1::Device& device, const v1::DescribeResponse& server) {
  const auto found = std::ranges::find(server.loads(), device.id(), &v1::DeviceLoad::device_id);
  const v1::DeviceLoad load = found == server.loads().end() ? v1::DeviceLoad() : *found;
  return {{device.id()},
          {DeviceName(device)},
          {device.architecture()},
          {FormatBytes(device.memory_bytes())},
          {fmt::format("{} of {}", load.running_jobs(), device.slots())},
          {fmt::to_string(load.queued_jobs())},
          {load.has_foreign_memory_bytes() ? FormatBytes(load.foreign_memory_bytes()) : ""},
          !load.problem().empty() ? Cell{"out of service", Style::kError}
          : server.draining()     ? Cell{"draining", Style::kWarning}
                                  : Cell{"ready"}};
}

// What each device that runs shaders has for them, and then an empty line.
std::string RenderVulkanDevices(const v1::NodeInfo& node) {
  std::string text;
  for (const v1::Device& device : node.devices()) {
    if (!device.has_vulkan()) continue;
    const std::string name = fmt::format("{:<9} ", OneLine(device.id()));
    text += fmt::format("{}{}\n", name,
                        Hang(DescribeVulkan(device.vulkan()), std::string(Width(name), ' ')));
  }
  return text.empty() ? text : text + '\n';
}

// Nodes that have the same tools share one list of them.
std::string RenderNodes(const v1::DescribeResponse& server, const Palette& palette) {
  struct Group {
    std::string tools;
    std::vector<std::string> names;
    std::string vulkan;
  };
  std::vector<Group> groups;
  for (const v1::NodeInfo& node : server.nodes()) {
    const std::string tools = RenderTools(node, palette);
    auto group = std::ranges::find(groups, tools, &Group::tools);
    if (group == groups.end()) group = groups.insert(group, {tools});
    group->names.push_back(OneLine(node.name()));
    group->vulkan += RenderVulkanDevices(node);
  }
  std::string text;
  for (const auto& [tools, names, vulkan] : groups) {
    const std::string heading = fmt::format("{}:\n", fmt::join(names, ", "));
    text += fmt::format("\n{}{}{}", server.nodes_size() > 1 ? heading : "", vulkan, tools);
  }
  return text;
}

// The token of the next page is left in place when there are more.
absl::StatusOr<v1::ListResponse> ListJobs(Session& session, bool everyone) {
  constexpr int kNewest = 20;
  constexpr int kLargePage = 500;
  const bool all = session.options().all;
  v1::ListResponse listed;
  do {
    v1::ListRequest request;
    request.set_page_size(all ? kLargePage : kNewest - listed.jobs_size());
    request.set_everyone(everyone);
    request.set_page_token(listed.next_page_token());
    GPUJOB_ASSIGN_OR_RETURN(const v1::ListResponse page,
                            session.client().List(request, session.stop()));
    listed.mutable_jobs()->MergeFrom(page.jobs());
    listed.set_next_page_token(page.next_page_token());
  } while (!listed.next_page_token().empty() && (all || listed.jobs_size() < kNewest));
  return listed;
}

}  // namespace

absl::StatusOr<int> LsCommand(Session& session) {
  GPUJOB_RETURN_IF_ERROR(session.Connect());
  const bool everyone = session.options().everyone;
  v1::DescribeResponse server;
  if (session.options().all && !everyone) {
    GPUJOB_ASSIGN_OR_RETURN(server, session.client().Describe(session.stop()));
  }
  GPUJOB_ASSIGN_OR_RETURN(const v1::ListResponse listed,
                          ListJobs(session, everyone || server.admin()));
  Console& console = session.console();
  if (session.options().json) {
    console.Out(ToJson(listed));
  } else if (listed.jobs().empty()) {
    console.Note("you have no jobs yet; `gpujob run --help` shows how to start one");
  } else {
    const auto is_anothers = [&](const v1::Job& job) { return job.user() != server.user(); };
    const bool with_users =
        everyone || (server.admin() && std::ranges::any_of(listed.jobs(), is_anothers));
    console.Out(RenderJobs(listed, with_users, console.out_palette()));
    if (!listed.next_page_token().empty()) console.Note("`gpujob ls --all` lists older jobs too");
  }
  return kExitOk;
}

absl::StatusOr<int> DevicesCommand(Session& session) {
  GPUJOB_RETURN_IF_ERROR(session.Connect());
  GPUJOB_ASSIGN_OR_RETURN(const v1::DescribeResponse server, session.DescribeOnceProven());
  Console& console = session.console();
  std::vector<Row> rows;
  for (const v1::NodeInfo& node : server.nodes()) {
    for (const v1::Device& device : node.devices()) rows.push_back(DeviceRow(device, server));
    if (node.gpu_problem().empty()) continue;
    console.Say(
        Style::kWarning, "warning",
        fmt::format("{} has a GPU that cannot be used: {}", node.name(), node.gpu_problem()));
  }
  for (const std::string& holdup : HoldupsOf(server))
    console.Say(Style::kWarning, "warning", holdup);
  if (session.options().json) {
    console.Out(ToJson(server));
    return kExitOk;
  }
  console.Out(RenderTable({{"DEVICE"},
                           {"MODEL"},
                           {"ARCH"},
                           {"MEMORY"},
                           {"RUNNING"},
                           {"QUEUED"},
                           {"HELD OUTSIDE"},
                           {"STATE"}},
                          std::move(rows), console.out_palette()));
  console.Out(RenderNodes(server, console.out_palette()));
  return kExitOk;
}

}  // namespace gpujob::cli
