#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/match.h"
#include "gpujob/v1/spec.pb.h"

namespace gpujob {

// Whether a source is a compute shader, as GLSL or SPIR-V. Its name alone says so.
inline bool IsShader(std::string_view path) {
  constexpr std::array kExtensions = {".comp", ".glsl", ".spv"};
  return std::ranges::any_of(kExtensions, [&](const char* extension) {
    return absl::EndsWithIgnoreCase({path.data(), path.size()}, extension);
  });
}

inline bool IsShader(const v1::JobSpec& spec) { return IsShader(spec.kernels().source()); }

// By its first word, in either byte order.
inline bool LooksLikeSpirv(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

// Whether the job runs at every subgroup size.
inline bool SweepsSubgroups(const v1::JobSpec& spec) {
  return spec.has_subgroup_sweep() ||
         (spec.has_check() && IsShader(spec) && spec.placement().subgroup_size() == 0);
}

}  // namespace gpujob
