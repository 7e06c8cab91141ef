#include "server/worker/vulkan/layer_report.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "common/text.h"

namespace gpujob::vulkan {
namespace {

using internal::Fault;
using spv::Op;

constexpr size_t kMostTextBytes = 1000;
constexpr std::string_view kAddressLabel = "Device address 0x";

// The numbers that follow the first of these labels that the text has. The layer's wording changes
// between its releases.
template <size_t kCount = 1>
std::optional<std::array<uint64_t, kCount>> NumbersAfter(
    std::string_view text, std::initializer_list<std::string_view> labels, int base = 10) {
  for (const std::string_view label : labels) {
    const size_t start = text.find(label);
    if (start == std::string_view::npos) continue;
    const char* next = text.begin() + start + label.size();
    std::array<uint64_t, kCount> numbers = {};
    for (uint64_t& number : numbers) {
      const auto [end, error] = std::from_chars(next, text.end(), number, base);
      if (error != std::errc()) return std::nullopt;
      next = std::find_if(end, text.end(), absl::ascii_isdigit);
    }
    return numbers;
  }
  return std::nullopt;
}

v1::Thread ThreadOf(const std::array<uint64_t, 3>& global, const std::array<uint32_t, 3>& size) {
  v1::Thread thread;
  thread.mutable_block()->set_x(global[0] / size[0]);
  thread.mutable_block()->set_y(global[1] / size[1]);
  thread.mutable_block()->set_z(global[2] / size[2]);
  thread.mutable_thread()->set_x(global[0] % size[0]);
  thread.mutable_thread()->set_y(global[1] % size[1]);
  thread.mutable_thread()->set_z(global[2] % size[2]);
  return thread;
}

const Dispatch::Buffer* BufferBehind(uint32_t pointer, const Dispatch& dispatch) {
  if (const Instruction* chain = dispatch.code.Find(Op::OpAccessChain, 1, pointer))
    pointer = (*chain)[2];
  const Instruction* set = dispatch.code.DecorationOf(pointer, spv::Decoration::DescriptorSet);
  const Instruction* binding = dispatch.code.DecorationOf(pointer, spv::Decoration::Binding);
  if (set == nullptr || binding == nullptr) return nullptr;
  const auto buffer = std::ranges::find_if(dispatch.buffers, [&](const Dispatch::Buffer& one) {
    return one.set == (*set)[2] && one.binding == (*binding)[2];
  });
  return buffer == dispatch.buffers.end() ? nullptr : &*buffer;
}

bool Writes(const Instruction& access, const Dispatch& dispatch) {
  return access.op != Op::OpLoad || dispatch.writing_loads.contains(access[1]);
}

// The layer counts in 32 bits, so a byte before the buffer looks like one far past it.
run::DeviceAddress NearerReading(uint32_t offset, const Dispatch::Buffer& buffer) {
  const uint64_t past = offset - std::min<uint64_t>(offset, buffer.size);
  const uint64_t before = (uint64_t{1} << 32) - offset;
  return before < past ? buffer.address - before : buffer.address + offset;
}

// What a message is about, as far as that is certain.
struct Suspect {
  SourceLine line;
  std::optional<bool> write;
  std::optional<run::DeviceAddress> address;
  std::optional<run::DeviceAddress> base;
};

// Vulkan wants the alignment of every access through a buffer reference, and of no other.
bool FollowsReference(const Instruction& one) {
  const uint32_t flags = one.op == Op::OpLoad ? one[3] : (one.op == Op::OpStore ? one[2] : 0);
  return (flags & static_cast<uint32_t>(spv::MemoryAccessMask::Aligned)) != 0;
}

// For these the layer numbers the instructions of code that it has already added to. So only what
// all such accesses have in common is known.
Suspect SuspectByReference(run::DeviceAddress address, const Dispatch& dispatch) {
  std::optional<Suspect> suspect;
  for (size_t i = 0; i < dispatch.lines.size(); ++i) {
    if (!FollowsReference(dispatch.code.instructions()[i])) continue;
    const SourceLine& line = dispatch.lines[i];
    const bool write = Writes(dispatch.code.instructions()[i], dispatch);
    if (!suspect) suspect = {line, write, address};
    if (suspect->line != line) suspect->line = {};
    if (suspect->write != write) suspect->write.reset();
  }
  return suspect.value_or(Suspect{});
}

Suspect SuspectIn(std::string_view text, const Dispatch& dispatch) {
  if (const auto address = NumbersAfter(text, {kAddressLabel}, /*base=*/16))
    return SuspectByReference(address->front(), dispatch);
  const auto index = NumbersAfter(text, {"Instruction Index = "});
  if (!index || index->front() >= dispatch.lines.size()) return {};
  const Instruction& instruction = dispatch.code.instructions()[index->front()];
  const bool stores = instruction.op == Op::OpStore || instruction.op == Op::OpAtomicStore;
  Suspect suspect = {.line = dispatch.lines[index->front()],
                     .write = Writes(instruction, dispatch)};
  const auto last_byte =
      NumbersAfter(text, {"highest byte accessed was ", "out of bounds access was at ["});
  const Dispatch::Buffer* buffer = BufferBehind(instruction[stores ? 0 : 2], dispatch);
  if (last_byte && buffer != nullptr) {
    suspect.address = NearerReading(static_cast<uint32_t>(last_byte->front()), *buffer);
    suspect.base = buffer->address;
  }
  return suspect;
}

// Without the handles, which mean nothing to the user and differ from run to run.
std::string Gist(const LayerMessage& message) {
  std::string_view text = message.text;
  if (const size_t id = text.find("| MessageID = "); id != std::string_view::npos) {
    text.remove_prefix(std::min(text.find_first_of("|\n", id + 1), text.size() - 1) + 1);
  }
  std::string_view rule;
  if (const size_t spec = text.find("The Vulkan spec states: "); spec != std::string_view::npos) {
    rule = text.substr(spec, text.find(" (http", spec) - spec);
    text = text.substr(0, spec);
  }
  text = text.substr(0, std::min(text.find('\n'), text.find("Command buffer (")));
  const auto tidy = [](std::string_view part) {
    std::string tidied = ToValidUtf8(Utf8Prefix(part, kMostTextBytes));
    absl::RemoveExtraAsciiWhitespace(&tidied);
    return tidied;
  };
  return tidy(text) + '\n' + tidy(message.rule) + (rule.empty() ? "" : '\n' + tidy(rule));
}

}  // namespace

bool IsOfReference(const LayerMessage& message) {
  return message.text.find(kAddressLabel) != std::string::npos;
}

Fault FaultOf(const LayerMessage& message, const Dispatch& dispatch) {
  Fault fault;
  fault.set_tool("validation");
  fault.set_warning(message.warning);
  const Suspect suspect = SuspectIn(message.text, dispatch);
  if (const Instruction* file = dispatch.code.Find(Op::OpString, 0, suspect.line.file)) {
    fault.mutable_location()->set_file(ToValidUtf8(file->TextAt(1)));
    fault.mutable_location()->set_line(suspect.line.line);
  }
  if (const auto id = NumbersAfter<3>(message.text, {"Global invocation ID (x, y, z) = ("})) {
    *fault.mutable_thread() = ThreadOf(*id, dispatch.workgroup);
    fault.set_count_is_minimum(true);  // The layer tells of only a dispatch's first, or first few.
  }
  if (suspect.address && suspect.write) {
    fault.set_kind(Fault::INVALID_ACCESS);
    fault.mutable_access()->set_space(Fault::Access::GLOBAL);
    fault.mutable_access()->set_write(*suspect.write);
    fault.mutable_access()->set_address(*suspect.address);
    if (suspect.base) fault.mutable_access()->set_base(*suspect.base);
  } else {
    fault.set_kind(Fault::INVALID_USE);
    fault.set_text(suspect.address ? "an access through a buffer reference is outside every buffer"
                                   : Gist(message));
  }
  return fault;
}

}  // namespace gpujob::vulkan
