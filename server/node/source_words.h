#pragma once

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"

namespace gpujob::node {

// The names and numbers in some code, with those in its comments and strings. They view `text`.
inline std::set<std::string_view> SourceWords(std::string_view text) {
  const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  std::set<std::string_view> words;
  for (auto rest = text; !rest.empty();) {
    const size_t length = std::ranges::find_if_not(rest, in_word) - rest.begin();
    if (length > 0) words.insert(rest.substr(0, length));
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return words;
}

}  // namespace gpujob::node
