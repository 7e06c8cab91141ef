#include "server/daemon/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"
#include "common/version.h"
#include "server/daemon/config_file.h"
#include "server/daemon/settings.h"

namespace gpujob::daemon {
namespace {

struct Flag {
  const char* name;
  std::string_view value;    // Empty when it takes none.
  std::string_view setting;  // The one that it overrides, if any.
  std::string_view help;
};

constexpr auto kFlags = std::to_array<Flag>({
    {"config", "FILE", "",
     "settings, in TOML (DIR/gpujobd.toml, or DIR/agent.toml); options outrank them"},
    {"state", "DIR", "state", "where jobs are kept (~/.local/state/gpujob/server)"},
    {"listen", "ADDRESS", "listen",
     "IP:PORT or unix:PATH (unix:DIR/socket); for init, IP:PORT (0.0.0.0:7070)"},
    {"metrics", "HOST:PORT", "metrics",
     "for Prometheus, or off (127.0.0.1:7071 beside a TCP port)"},
    {"log-format", "FORMAT", "log.format", "text or json (text)"},
    {"log-level", "LEVEL", "log.level", "debug, info, warning or error (info)"},
    {"exit-when-idle", "SECONDS", "exit_when_idle_seconds",
     "after this long with no job or call; for an agent, with no head"},
    {"host", "NAME[:PORT]", "host", "for init, what users reach this machine by (port 7070)"},
    {"certificate", "FILE", "tls.certificate", "for init, the lab's own certificate, in PEM form"},
    {"key", "FILE", "tls.key", "for init, that certificate's key"},
    {"admin", "", "", "let the new user see and cancel everyone's jobs"},
    {"expires", "WHEN", "", "when a new token ends: 90d, 12h or 2030-06-30 (never)"},
    {"join", "INVITE", "", "for agent, from `agent add` on the head; - reads standard input"},
    {"version", "", "", "print the version"},
    {"help", "", "", "print this"},
});

constexpr Command kServing = {.flags = "listen metrics log-format log-level exit-when-idle"};

std::vector<std::string> WordsOf(std::string_view text) {
  return absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
}

bool Takes(const Command& command, std::string_view flag) {
  return flag == "config" || flag == "state" || flag == "help" ||
         std::ranges::count(WordsOf(command.flags), flag) > 0;
}

// Of all commands, if there is none.
std::string OptionRows(const Command* command) {
  std::string rows = "\nOptions:\n";
  for (const Flag& flag : kFlags) {
    if (command != nullptr && !Takes(*command, flag.name)) continue;
    rows += fmt::format("  --{:<24}  {}\n", fmt::format("{} {}", flag.name, flag.value), flag.help);
  }
  return rows;
}

// The man pages and the completions are made from this.
std::string Usage(const Command* chosen) {
  if (chosen != nullptr) {
    return fmt::format("Usage: gpujobd {} [OPTIONS]{}{}\n\n{}\n{}", chosen->name,
                       chosen->operands.empty() ? "" : " ", chosen->operands, chosen->help,
                       OptionRows(chosen));
  }
  std::string text =
      "Usage: gpujobd [COMMAND] [OPTIONS]\n\nRuns gpujob's jobs on this machine; with a command, "
      "administers that.\n\nCommands:\n";
  for (const Command& command : AllCommands()) {
    text += fmt::format("  {:<26}  {}\n", fmt::format("{} {}", command.name, command.operands),
                        command.help);
  }
  return text + OptionRows(nullptr) + R"(
Where the service is installed, root and its account have /var/lib/gpujob as DIR.

SIGTERM or SIGINT stops it now; SIGUSR1 stops it as soon as it is idle.
)";
}

absl::Status NotOneOf(std::string_view word, std::string_view what,
                      std::span<const std::string> known) {
  const auto nearest = NearestWord(word, known);
  return absl::InvalidArgumentError(
      fmt::format("`{}` is not {}; {}", word, what,
                  nearest ? fmt::format("did you mean `{}`?", *nearest) : "see `gpujobd --help`"));
}

// Flags may come before, among and after the other words.
absl::Status SortWords(std::span<char*> words, Invocation& invocation) {
  std::vector<std::string> known;
  known.reserve(kFlags.size());
  for (const Flag& flag : kFlags) known.push_back(fmt::format("--{}", flag.name));
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i] == std::string_view("-h") ? "--help" : words[i];
    if (word == "-" || !word.starts_with('-')) {
      invocation.operands.push_back(word);
      continue;
    }
    const std::string name = word.substr(0, word.find('='));
    const size_t index = std::ranges::find(known, name) - known.begin();
    if (index == known.size()) return NotOneOf(name, "an option", known);
    const Flag& flag = kFlags.at(index);
    std::string& value = invocation.flags[flag.name];
    if (name != word) {
      if (flag.value.empty()) return absl::InvalidArgumentError(name + " takes no value");
      value = word.substr(name.size() + 1);
    } else if (!flag.value.empty()) {
      if (++i == words.size()) return absl::InvalidArgumentError(name + " needs a value");
      value = words[i];
    }
    // Most often a shell variable that is not set, which must not pass for a default.
    if (value.empty() && !flag.value.empty() && flag.setting.empty()) {
      return absl::InvalidArgumentError(name + " is empty");
    }
  }
  return absl::OkStatus();
}

absl::Status TakeCommand(Invocation& invocation) {
  std::vector<std::string>& operands = invocation.operands;
  if (operands.empty()) return absl::OkStatus();
  std::vector<std::string> names;
  for (const Command& command : AllCommands()) {
    names.emplace_back(command.name);
    const std::vector<std::string> name = WordsOf(command.name);
    const auto [in_name, rest] = std::ranges::mismatch(name, operands);
    if (in_name != name.end()) continue;
    operands.erase(operands.begin(), rest);
    invocation.command = &command;
    return absl::OkStatus();
  }
  std::vector<std::string> family;
  for (const std::string& name : names) {
    if (name.starts_with(operands[0] + ' ')) family.push_back(WordsOf(name).back());
  }
  if (operands.size() == 1 && !family.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("`gpujobd {}` needs one of: {}", operands[0], fmt::join(family, ", ")));
  }
  const bool two_words = operands.size() > 1 && (!family.empty() || operands[0] == "users");
  return NotOneOf(two_words ? operands[0] + ' ' + operands[1] : operands[0], "a command", names);
}

absl::Status CheckFit(const Invocation& invocation, const Command& command) {
  const std::string title =
      command.name.empty() ? "gpujobd" : fmt::format("gpujobd {}", command.name);
  for (const auto& [name, value] : invocation.flags) {
    if (Takes(command, name)) continue;
    return absl::InvalidArgumentError(fmt::format("`{}` takes no --{}", title, name));
  }
  const size_t wanted = WordsOf(command.operands).size();
  const size_t given = invocation.operands.size();
  if (given < wanted)
    return absl::InvalidArgumentError(fmt::format("`{}` needs {}", title, command.operands));
  if (given == wanted || command.operands.ends_with("...")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("`{}` is one word too many", invocation.operands[wanted]));
}

absl::Status ApplyFlags(Invocation& invocation) {
  std::error_code ignored;
  for (const Flag& flag : kFlags) {
    if (flag.setting.empty() || !invocation.flags.contains(flag.name)) continue;
    const SettingValue value(invocation.Flag(flag.name),
                             flag.value == "FILE" ? std::filesystem::current_path(ignored) : "");
    GPUJOB_RETURN_IF_ERROR(Annotate(FindSetting(flag.setting)->apply(value, invocation.config),
                                    fmt::format("--{}", flag.name)));
  }
  return absl::OkStatus();
}

absl::Status Configure(Invocation& invocation, const Command& command) {
  Config& config = invocation.config;
  GPUJOB_RETURN_IF_ERROR(ApplyFlags(invocation));
  const bool named = invocation.flags.contains("config");
  if (config.state.empty() && (!named || command.makes_config)) {
    GPUJOB_ASSIGN_OR_RETURN(config.state, DefaultStateFolder());
  }
  std::error_code error;
  if (!config.state.empty()) config.state = absolute(config.state, error).lexically_normal();
  invocation.config_file = absolute(
      named ? std::filesystem::path(invocation.Flag("config")) : config.state / command.config_name,
      error);
  if (command.makes_config) return absl::OkStatus();
  if (named || exists(invocation.config_file, error) || error) {
    GPUJOB_RETURN_IF_ERROR(ReadConfigFile(invocation.config_file, config));
    GPUJOB_RETURN_IF_ERROR(ApplyFlags(invocation));
  }
  return Complete(config);
}

}  // namespace

absl::StatusOr<std::variant<Invocation, std::string>> ReadCommandLine(std::span<char*> words) {
  Invocation invocation;
  GPUJOB_RETURN_IF_ERROR(SortWords(words, invocation));
  const absl::Status understood = TakeCommand(invocation);
  if (invocation.flags.contains("help")) return Usage(invocation.command);
  if (invocation.flags.contains("version")) return fmt::format("gpujobd {}\n", Version());
  GPUJOB_RETURN_IF_ERROR(understood);
  const Command& command = invocation.command != nullptr ? *invocation.command : kServing;
  GPUJOB_RETURN_IF_ERROR(CheckFit(invocation, command));
  GPUJOB_RETURN_IF_ERROR(Configure(invocation, command));
  return invocation;
}

}  // namespace gpujob::daemon
