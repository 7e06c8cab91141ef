#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/text.h"
#include "server/limits/fixed.h"

// How a spec is refused.

namespace gpujob::jobs {

template <typename... Arguments>
absl::Status Invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline std::string Quoted(std::string_view text) {
  return fmt::format("`{}`", EscapeControls(Utf8Prefix(text, 200)));
}

inline absl::Status CheckBytes(std::string_view what, uint64_t bytes, std::string_view limit_name,
                               uint64_t limit) {
  if (bytes <= limit) return absl::OkStatus();
  return Invalid("{} is {} bytes, over the server's limit of {} ({})", what, bytes,
                 FormatBytes(limit), limit_name);
}

inline absl::Status CheckBytes(std::string_view what, uint64_t bytes, const limits::Fixed& limit) {
  return CheckBytes(what, bytes, limit.name, limit.most);
}

// A limit on a count goes by the name of what it counts.
inline absl::Status CheckCount(std::string_view name, uint64_t count, uint64_t limit) {
  if (count <= limit) return absl::OkStatus();
  return Invalid("the job has {0} {1}, over the server's limit of {2} ({1})", count, name, limit);
}

inline absl::Status CheckCount(uint64_t count, const limits::Fixed& limit) {
  return CheckCount(limit.name, count, limit.most);
}

inline absl::Status Stopping() { return absl::UnavailableError("the server is stopping"); }

}  // namespace gpujob::jobs
