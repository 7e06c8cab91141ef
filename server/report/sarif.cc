#include "server/report/sarif.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "common/digest.h"
#include "common/job_words.h"
#include "common/subgroup_words.h"
#include "common/text.h"
#include "common/version.h"
#include "common/work.h"
#include "server/report/rules.h"
#include "server/report/sarif_text.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kSourceRoot = "%SRCROOT%";

Json Text(std::string_view text) { return {{"text", text}}; }

Json Describe(const Rule& rule, std::string_view tag) {
  return {{"id", rule.kind},
          {"shortDescription", Text(rule.title)},
          {"fullDescription", Text(rule.description)},
          {"help", {{"text", rule.help}, {"markdown", rule.help}}},
          {"defaultConfiguration", {{"level", rule.level}}},
          {"properties", {{"tags", Json::array({tag})}}}};
}

Json PhysicalLocation(const v1::Location& location) {
  Json physical;
  physical["artifactLocation"]["uri"] = UriOf(location.file());
  if (!location.file().starts_with('/')) physical["artifactLocation"]["uriBaseId"] = kSourceRoot;
  // Code scanning needs a line.
  physical["region"]["startLine"] = std::max(location.line(), 1U);
  const std::string& line = location.text();
  if (line.empty()) return physical;

  physical["region"]["snippet"] = Text(line);
  if (location.column() > 1 && location.column() <= line.size()) {
    physical["contextRegion"] = physical["region"];
    const std::string_view before = Utf8Prefix(line, location.column() - 1);
    physical["region"]["startColumn"] =
        1 + std::ranges::count_if(before, [](char byte) { return (byte & 0xc0) != 0x80; });
    physical["region"]["snippet"] = Text(line.substr(before.size()));
  }
  return physical;
}

// What stays when lines move, or are indented, or the kernel gets other sizes.
std::string Identity(const v1::Finding& finding) {
  std::string identity = finding.kind() + '\n' + finding.element().argument();
  const auto add = [&](const v1::Location& location) {
    std::string text = location.text();
    std::erase_if(text, absl::ascii_isspace);
    identity += fmt::format("\n{}\n{}", UriOf(location.file()), text);
  };
  add(finding.location());
  if (finding.has_race()) std::ranges::for_each(finding.related(), add);
  return DigestOf(identity).substr(0, 32);
}

// `fallback` is the file of a finding that names none.
Json Result(const v1::Finding& finding, const std::string& fallback) {
  std::string message = finding.message().empty() ? finding.kind() : finding.message();
  for (const std::string& more : {finding.detail(), Occurrences(finding)}) {
    if (!more.empty()) message += '\n' + more;
  }
  if (!finding.hint().empty()) message += "\nhint: " + finding.hint();
  message = PlainMessage(message);

  // Viewers show a related location only where the message links to it.
  Json related = Json::array();
  for (const v1::Location& location : finding.related()) {
    if (location.file().empty()) continue;
    const int id = static_cast<int>(related.size()) + 1;
    const std::string label = location.label().empty() ? "related" : location.label();
    message += '\n' + MessageLink(fmt::format("{}: {}", FileAndLine(location), label), id);
    related.push_back({{"id", id},
                       {"physicalLocation", PhysicalLocation(location)},
                       {"message", Text(PlainMessage(label))}});
  }

  v1::Location place = finding.location();
  if (place.file().empty()) place.set_file(fallback);
  Json result = {{"ruleId", finding.kind()}, {"level", LevelOf(finding)}};
  result["message"] = Text(message);
  result["locations"][0]["physicalLocation"] = PhysicalLocation(place);
  if (!related.empty()) result["relatedLocations"] = std::move(related);
  result["occurrenceCount"] = std::max(finding.count(), 1U);
  result["properties"]["tool"] = finding.tool();
  if (!finding.hint().empty()) result["properties"]["hint"] = finding.hint();
  return result;
}

Json Invocation(const v1::Job& job) {
  Json notifications = Json::array();
  bool successful = true;
  const auto notify = [&](bool failure, const std::string& what, const std::string& why) {
    successful = successful && !failure;
    notifications.push_back(
        {{"level", failure ? "error" : "note"},
         {"message", Text(PlainMessage(what + (why.empty() ? "" : ": ") + why))}});
  };
  if (job.outcome() != v1::SUCCEEDED && job.outcome() != v1::FAILED) {
    notify(true, EnumWords(v1::Outcome_Name(job.outcome())), job.error());
  }
  if (EndedBadly(job.process())) {
    // With no error among the results, the log would read as clean.
    notify(std::ranges::count(job.findings(), v1::Finding::ERROR, &v1::Finding::severity) == 0,
           "the job's process failed", DescribeEnding(job.process()));
  }
  for (const v1::Check& check : job.checks()) {
    const bool complete = check.status() == v1::Check::COMPLETE;
    if (complete && check.detail().empty()) continue;
    const std::string status = EnumWords(v1::Check::Status_Name(check.status()));
    // An error in the code that ends the checking early is a result, and not a failure of the tool.
    notify(!complete && job.outcome() != v1::FAILED,
           fmt::format("`{}` is {}", check.name(), status), check.detail());
  }
  if (const std::string sizes = DescribeSubgroupRuns(job); !sizes.empty()) notify(false, sizes, "");
  for (const std::string& note : job.notes()) notify(false, note, "");
  return {{"executionSuccessful", successful},
          {"startTimeUtc", UtcTime(job.create_time())},
          {"endTimeUtc", UtcTime(job.finish_time())},
          {"toolExecutionNotifications", std::move(notifications)}};
}

}  // namespace

std::string Sarif(const Subject& subject) {
  const v1::Job& job = subject.job;
  std::vector<Rule> rules(Rules().begin(), Rules().end());
  std::map<std::string, int> seen;
  Json results = Json::array();
  const std::string main_path = MainPath(subject.spec);
  for (const v1::Finding& finding : job.findings()) {
    const size_t index = std::ranges::find(rules, finding.kind(), &Rule::kind) - rules.begin();
    if (index == rules.size()) {
      rules.push_back({finding.kind(), LevelOf(finding), "Other finding",
                       "A kind that this release of gpujob does not describe.",
                       "See the finding's message and hint."});
    }
    Json result = Result(finding, main_path.empty() ? "." : main_path);
    result["ruleIndex"] = index;
    const std::string identity = Identity(finding);
    result["partialFingerprints"]["gpujob/v1"] = fmt::format("{}:{}", identity, ++seen[identity]);
    results.push_back(std::move(result));
  }

  Json run;
  run["tool"]["driver"] = {{"name", "gpujob"}, {"semanticVersion", Version()}};
  const std::string_view tag = RunsShader(subject) ? "vulkan" : "cuda";
  for (const Rule& rule : rules) run["tool"]["driver"]["rules"].push_back(Describe(rule, tag));
  run["invocations"][0] = Invocation(job);
  run["originalUriBaseIds"][kSourceRoot]["description"] = Text("The folder that gpujob ran in.");
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = std::move(results);
  run["properties"] = {{"job", job.id()}, {"mode", job.mode()}, {"device", job.device().name()}};

  Json log = {{"$schema", kSchema}, {"version", "2.1.0"}};
  log["runs"][0] = std::move(run);
  return log.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpujob::report
