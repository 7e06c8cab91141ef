#pragma once

#include <CLI/App.hpp>
#include <string>

#include "client/cli/options.h"

namespace gpujob::cli {

// CLI11 takes "-1" for a value, but "-inf" and "-.5" for options. This, put before a word, hides
// its dash from CLI11. It is taken off again as the value is stored.
inline constexpr char kValueMark = '\x01';

inline std::string Unmarked(const std::string& word) {
  return word.starts_with(kValueMark) ? word.substr(1) : word;
}

// Gives `app` every command and option, each of which fills in `options` as it is parsed.
void DeclareGrammar(CLI::App& app, Options& options);

}  // namespace gpujob::cli
