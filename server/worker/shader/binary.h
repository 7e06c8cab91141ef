#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gpujob/v1/finding.pb.h"

// SPIR-V as a file, before anything trusts it.
namespace gpujob::shader {

// In the host's byte order.
using Words = std::vector<uint32_t>;

inline constexpr size_t kHeaderWords = 5;

// A module that is valid for Vulkan, or the error that says why not.
std::variant<Words, v1::Finding> ReadSpirv(std::string_view bytes);

// The first rule that the module breaks, in the earliest Vulkan that takes its version. It has at
// least a header.
std::optional<v1::Finding> Validate(const Words& words);

// "CooperativeMatrixNV", or the number if it has no name.
std::string CapabilityName(uint32_t capability);

}  // namespace gpujob::shader
