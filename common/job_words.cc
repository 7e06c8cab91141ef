#include "common/job_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "absl/strings/ascii.h"

namespace gpujob {

std::string EnumWords(const std::string& name) {
  std::string words = name.empty() ? "unknown" : absl::AsciiStrToLower(name);
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string FormatIndex(const v1::Dim3& index) {
  return fmt::format("({},{},{})", index.x(), index.y(), index.z());
}

std::string NameThread(const v1::Thread& thread) {
  return fmt::format("thread {} of block {}", FormatIndex(thread.thread()),
                     FormatIndex(thread.block()));
}

std::string FileAndLine(const v1::Location& location) {
  if (location.file().empty() || location.line() == 0) return location.file();
  return fmt::format("{}:{}", location.file(), location.line());
}

std::string DescribeEnding(const v1::ProcessReport& process) {
  if (process.has_signal()) return "ended by " + process.signal();
  return process.has_exit_code() ? fmt::format("exit code {}", process.exit_code()) : "";
}

}  // namespace gpujob
