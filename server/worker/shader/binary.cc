#include "server/worker/shader/binary.h"

#include <fmt/format.h>

#include <cstring>
#include <spirv-tools/libspirv.hpp>
#include <spirv_cross/spirv.hpp>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "common/shader.h"
#include "common/source_text.h"
#include "common/text.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob::shader {
namespace {

constexpr size_t kLongestReason = 2000;
constexpr uint32_t kSpirv13 = 0x10300;
constexpr uint32_t kSpirv15 = 0x10500;
constexpr uint32_t kSpirv16 = 0x10600;

v1::Finding Invalid(std::string message, std::string hint) {
  v1::Finding finding = findings::Error(findings::kCompile, std::move(message));
  finding.set_tool("spirv-val");
  finding.set_hint(std::move(hint));
  return finding;
}

v1::Finding CutShort(size_t bytes) {
  return Invalid(fmt::format("the SPIR-V is cut short or damaged: its {} end in the middle of its "
                             "header or of an instruction",
                             CountOf(bytes, "byte")),
                 "build it again, and copy it as a binary file");
}

v1::Finding NotSpirv(std::string_view bytes) {
  constexpr char kBuild[] = "`glslangValidator -V shader.comp` makes SPIR-V";
  if (bytes.empty()) return Invalid("the file is empty", kBuild);
  const std::string text = DecodeSource(bytes);
  if (text.find("OpCapability ") != std::string::npos) {
    return Invalid("the file is SPIR-V's assembly text, not its binary form",
                   "assemble it with spirv-as");
  }
  if (text.find("#version") != std::string::npos) {
    return Invalid("the file is GLSL text, not SPIR-V", "give it a name that ends in .comp");
  }
  return Invalid("the file is not SPIR-V: it does not begin with the number 0x07230203", kBuild);
}

// What the validator would put in obscure words.
std::optional<v1::Finding> CheckOutline(const Words& words) {
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const uint32_t length = words[at] >> spv::WordCountShift;
    if (length == 0) break;
    if (length > words.size() - at) return CutShort(words.size() * sizeof(uint32_t));
    if (length == 2 && (words[at] & spv::OpCodeMask) == spv::OpCapability &&
        words[at + 1] == spv::CapabilityKernel) {
      return Invalid("the SPIR-V is an OpenCL kernel, which Vulkan cannot run",
                     "clspv compiles OpenCL C for Vulkan");
    }
  }
  return std::nullopt;
}

}  // namespace

std::variant<Words, v1::Finding> ReadSpirv(std::string_view bytes) {
  if (!LooksLikeSpirv(bytes)) return NotSpirv(bytes);
  Words words(bytes.size() / sizeof(uint32_t));
  if (bytes.size() % sizeof(uint32_t) != 0 || words.size() <= kHeaderWords) {
    return CutShort(bytes.size());
  }
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != spv::MagicNumber) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  std::optional<v1::Finding> error = CheckOutline(words);
  if (!error) error = Validate(words);
  if (error) return *std::move(error);
  return words;
}

std::optional<v1::Finding> Validate(const Words& words) {
  const uint32_t version = words[1];
  if (version > kSpirv16) {
    return Invalid(fmt::format("the file is SPIR-V {}.{}, and this node reads up to 1.6",
                               version >> 16, (version >> 8) & 0xff),
                   "build it for Vulkan 1.3 or earlier");
  }
  spvtools::SpirvTools tools(version <= kSpirv13   ? SPV_ENV_VULKAN_1_1
                             : version <= kSpirv15 ? SPV_ENV_VULKAN_1_2
                                                   : SPV_ENV_VULKAN_1_3);
  std::string reason;
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && reason.empty()) reason = ToValidUtf8(message);
      });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  if (tools.Validate(words.data(), words.size(), options)) return std::nullopt;

  // The lines after the first show the instruction.
  reason.resize(Utf8Prefix(reason, kLongestReason).size());
  const std::string first_line = reason.substr(0, reason.find('\n'));
  v1::Finding finding = Invalid("the SPIR-V is not valid for Vulkan: " + first_line, "");
  finding.set_detail(std::string(absl::StripAsciiWhitespace(reason.substr(first_line.size()))));
  return finding;
}

std::string CapabilityName(uint32_t capability) {
  const Words words = {
      spv::MagicNumber, kSpirv16, 0, 1, 0, (2U << spv::WordCountShift) | spv::OpCapability,
      capability};
  std::string text;
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(words, &text))
    return std::to_string(capability);
  return std::string(absl::StripAsciiWhitespace(text.substr(text.rfind(' '))));
}

}  // namespace gpujob::shader
