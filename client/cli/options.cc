#include "client/cli/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "client/cli/arguments.h"
#include "client/cli/grammar.h"
#include "client/cli/option_help.h"
#include "common/status.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

bool IsOddNegative(const std::string& word) {
  return word.starts_with("-.") || word.starts_with("-inf") || word.starts_with("-nan");
}

// Mail breaks an invite into lines, and one in 64 begins with a dash. No option is so long.
void MarkPiecesOfInvite(std::span<std::string> words) {
  constexpr size_t kLongestOption = 16;
  for (bool begun = false; std::string & word : words) {
    const bool option = word == "-h" || word.find('=') != std::string::npos ||
                        (word.starts_with("--") && word.size() <= kLongestOption);
    if (begun && word.starts_with('-') && !option) word.insert(word.begin(), kValueMark);
    begun |= word.starts_with("gpujob_invite_") || word.starts_with("gpujob_token_");
  }
}

// Files may come before, among and after the arguments, whose order stays.
void SortOutSources(RunOptions& run) {
  if (IsJobFileName(run.source)) return;
  std::vector<std::string>& words = run.arguments;
  words.insert(words.begin(), run.source);
  const auto others = std::ranges::stable_partition(
      words, [](const std::string& word) { return IsSourceName(word) || IsExampleName(word); });
  std::stable_partition(words.begin(), others.begin(), std::not_fn(IsHeaderName));
  const auto end = std::max(others.begin(), words.begin() + 1);
  run.source = words.front();
  run.more_sources.assign(words.begin() + 1, end);
  words.erase(words.begin(), end);
}

const CLI::Option* OptionNamed(const CLI::App& app, const std::string& word) {
  return word.starts_with('-') ? app.get_option_no_throw(word) : nullptr;
}

// CLI11's get_name() is empty for a hidden option.
std::string NameOf(const CLI::Option& option) {
  return (option.get_lnames().empty() ? "-" : "--") + option.get_single_name();
}

// Puts the words through the grammar, and explains those that do not fit it.
class Parser {
 public:
  Parser() { DeclareGrammar(app_, options_); }

  absl::StatusOr<Options> Parse(std::span<const std::string> words) {
    GPUJOB_ASSIGN_OR_RETURN(words, TakePassedWords(words));
    std::vector<std::string> marked(words.begin(), words.end());
    for (std::string& word : marked) {
      if (IsOddNegative(word)) word.insert(word.begin(), kValueMark);
    }
    if (std::ranges::count(words, "login") > 0) MarkPiecesOfInvite(marked);
    std::vector<std::string> reversed(marked.rbegin(), marked.rend());
    std::optional<std::string> problem;
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      return Options{.text = HelpFor(Current())};
    } catch (const CLI::CallForVersion& version) {
      return Options{.text = fmt::format("{}\n", version.what())};
    } catch (const CLI::ParseError& error) {
      problem = error.what();
    }
    // A word that is not understood is the likely cause of any other problem.
    for (const std::string& word : app_.remaining(/*recurse=*/true)) {
      if (word != "--") return Misuse(ExplainExtra(Unmarked(word)));
    }
    if (problem) return Misuse(*problem);
    if (app_.get_subcommands().empty()) {
      return Misuse(fmt::format("a command is needed: {}", fmt::join(CommandNames(), ", ")));
    }
    if (options_.local && !options_.server.empty()) {
      return Misuse("--local and --server name two servers; give one of them");
    }
    for (const CLI::Option* option : Current().get_options()) {
      if (option->nonpositional() && option->count() > 0) {
        options_.run.given.push_back(NameOf(*option));
      }
    }
    if (options_.command == Command::kRun) GPUJOB_RETURN_IF_ERROR(FinishRun());
    return options_;
  }

 private:
  // Keeps the words that are a program's or a command's from the parser, and returns the rest.
  absl::StatusOr<std::span<const std::string>> TakePassedWords(std::span<const std::string> words) {
    const CLI::App* app = &app_;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      const bool runs = app->get_option_no_throw("--device") != nullptr;
      if (runs && word == "--") {
        options_.run.passed.emplace(words.begin() + std::ssize(words.first(i + 1)), words.end());
        return words.first(i);
      }
      if (word.starts_with('-')) {
        const CLI::Option* option = OptionNamed(*app, word);
        if (option != nullptr && option->get_items_expected_min() > 0) ++i;
      } else if (app->get_name() == "exec") {
        GPUJOB_RETURN_IF_ERROR(TakeBareCommand(words.subspan(i), *app));
        return words.first(i);
      } else if (app == &app_ && std::ranges::count(CommandNames(), word) > 0) {
        app = app_.get_subcommand(word);
      }
    }
    return words;
  }

  absl::Status TakeBareCommand(std::span<const std::string> command, const CLI::App& exec) {
    for (const std::string& word : command) {
      const CLI::Option* option = OptionNamed(exec, word.substr(0, word.find('=')));
      if (option == nullptr || option->get_group().empty()) continue;
      return absl::InvalidArgumentError(fmt::format(
          "`{}` could be gpujob's option or {}'s; write `gpujob exec OPTIONS -- COMMAND`", word,
          command.front()));
    }
    options_.run.passed.emplace(command.begin(), command.end());
    return absl::OkStatus();
  }

  absl::Status FinishRun() {
    RunOptions& run = options_.run;
    if (run.source.empty() && (!run.passed || run.passed->empty())) {
      return Misuse(Current().get_name() == "exec" ? "a command is needed: gpujob exec -- COMMAND"
                                                   : "FILE is required, or else -- COMMAND");
    }
    SortOutSources(run);
    // nvcc's -lineinfo, which is always on.
    std::erase(run.libraries, "ineinfo");
    return absl::OkStatus();
  }

  const CLI::App& Current() const {
    const std::vector<CLI::App*> chosen = app_.get_subcommands();
    return chosen.empty() ? app_ : *chosen.front();
  }

  std::vector<std::string> CommandNames() const {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    return names;
  }

  std::vector<std::string> OptionNames() const {
    std::vector<std::string> names;
    for (const CLI::Option* option : Current().get_options()) names.push_back(option->get_name());
    return names;
  }

  std::string ExplainExtra(const std::string& word) const {
    const bool option = word.starts_with('-');
    if (!option && &Current() != &app_) return fmt::format("`{}` is one word too many", word);
    if (IsSourceName(word) || IsJobFileName(word) || IsExampleName(word))
      return fmt::format("a command is needed: gpujob run {}", word);

    const std::optional<std::string> nearest =
        NearestWord(word.substr(0, word.find('=')), option ? OptionNames() : CommandNames());
    if (option && !nearest && !options_.run.source.empty()) {
      return fmt::format(
          "unknown option `{0}`; the compiler's go as --nvcc-flag={0}, and a program's after `--`",
          word);
    }
    return fmt::format("unknown {} `{}`{}", option ? "option" : "command", word,
                       nearest ? fmt::format("; did you mean `{}`?", *nearest) : "");
  }

  absl::Status Misuse(const std::string& problem) const {
    const CLI::App& app = Current();
    return absl::InvalidArgumentError(fmt::format("{}\nsee `gpujob {}--help`", problem,
                                                  &app == &app_ ? "" : app.get_name() + " "));
  }

  Options options_;
  CLI::App app_{"Runs kernels, shaders and commands on a GPU server, and explains what goes wrong.",
                "gpujob"};
};

}  // namespace

absl::StatusOr<Options> ParseOptions(std::span<const std::string> words) {
  return Parser().Parse(words);
}

}  // namespace gpujob::cli
