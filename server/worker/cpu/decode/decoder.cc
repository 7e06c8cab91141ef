#include "server/worker/cpu/decode/decoder.h"

#include <algorithm>
#include <string_view>

#include "fmt/core.h"
#include "server/worker/cpu/decode/lanewise.h"
#include "server/worker/cpu/decode/operations.h"
#include "server/worker/cpu/decode/special_registers.h"
#include "server/worker/cpu/ptx/parse_operand.h"

namespace gpujob::cpu {
namespace {

void RunRefused(const Instruction& instruction, Warp& warp, LaneMask lanes) {
  warp.Fail(
      instruction, lanes,
      {.kind = Incident::kUnsupported, .text = warp.program().refusals[instruction.immediate]});
}

bool Mentions(const Operand& operand, std::string_view name) {
  return operand.name == name || std::ranges::any_of(operand.items, [&](const Operand& item) {
           return Mentions(item, name);
         });
}

}  // namespace

Decoder::Decoder(FunctionBuilder& function, const Statement& statement)
    : Modifiers(statement.modifiers),
      function_(&function),
      statement_(&statement),
      blank_{.line = function.builder().module().sources->LineOf(statement)} {
  if (statement.guard) DecodeGuard(*statement.guard);
}

void Decoder::DecodeGuard(const Operand& guard) {
  const std::optional<Slot> predicate = function_->FindRegister(scope(), guard);
  if (!predicate) {
    Refuse(fmt::format("the predicate `{}`", guard.name));
    return;
  }
  // A statement that sets its own guard must not switch off its later instructions.
  const bool sets_guard = operand_count() != 0 && Mentions(statement_->operands[0], guard.name);
  blank_.predicate = sets_guard ? Step(kLanewise<Same>, {*predicate}) : *predicate;
  blank_.guard = guard.negated ? Instruction::kIfFalse : Instruction::kIfTrue;
}

const Operand& Decoder::operand(size_t index) {
  static const Operand missing;
  operands_used_ = std::max(operands_used_, index + 1);
  return index < operand_count() ? statement_->operands[index] : missing;
}

std::vector<Operand> Decoder::Elements(const Operand& vector, size_t count) {
  if (vector.kind == Operand::kList) {
    if (vector.items.size() == count) return vector.items;
    Refuse();
  }
  std::vector<Operand> elements(count, vector);
  for (size_t i = 0; count > 1 && i < count; ++i) {
    elements[i].component = std::string_view("xyzw").substr(i, 1);
  }
  return elements;
}

std::pair<Operand, Operand> Decoder::Halves(const Operand& pair) {
  if (pair.kind == Operand::kPair) return {pair.items[0], pair.items[1]};
  return {pair, {.kind = Operand::kName, .name = "_"}};
}

Slot Decoder::Source(const Operand& source, Type type) {
  if (source.kind == Operand::kName) {
    const Slot value = NamedSource(source, type);
    if (source.negated) return Step(kLanewise<BitNot>, {value});
    return source.value == 0 ? value : Step(kLanewise<Plus>, {value, Constant(source.value)});
  }
  if (source.kind >= Operand::kAddress) Refuse();
  return Constant(BitsOf(source, type));
}

Slot Decoder::NamedSource(const Operand& name, Type type) {
  if (const std::optional<Slot> slot = function_->FindRegister(scope(), name)) return *slot;
  if (const std::optional<Address> address = AddressOf(name)) {
    if (OriginOf(address->space) == 0 && type.bytes != sizeof(uint64_t)) {
      Refuse(fmt::format("an address of `{}` with fewer than 64 bits", name.name));
    }
    if (address->offset == 0) return address->base;
    return Step(kLanewise<Plus>, {address->base, Constant(address->offset)});
  }
  if (const std::optional<Slot> special = DecodeSpecialRegister(*this, name)) return *special;
  Refuse(fmt::format("code that uses `{}`", Demangle(name.name)));
  return Constant(0);
}

std::vector<Slot> Decoder::Sources(size_t count, Type type) {
  std::vector<Slot> sources;
  for (size_t i = 1; i <= count; ++i) sources.push_back(Source(i, type));
  return sources;
}

Slot Decoder::Destination(const Operand& destination) {
  if (const std::optional<Slot> slot = function_->FindRegister(scope(), destination)) return *slot;
  if (destination.name != "_") Refuse();
  return NewScratch();
}

std::optional<Address> Decoder::AddressOf(const Operand& name) {
  return function_->FindAddress(scope(), name);
}

Address Decoder::AddressAt(size_t index, Space space) {
  const Operand& brackets = operand(index);
  if (brackets.kind != Operand::kAddress || brackets.items.size() != 1) {
    Refuse();
    return {};
  }
  Operand base = brackets.items[0];
  const uint64_t offset = base.kind == Operand::kName ? std::exchange(base.value, 0) : 0;
  if (std::optional<Address> address = AddressOf(base)) {
    address->offset += offset;
    return *address;
  }
  // Only a kernel's parameters are in that space; those of a function are in its frame.
  if (space == Space::kParameter && !function_->function().is_kernel) space = Space::kLocal;
  return {.base = Source(base, kB64), .offset = offset, .space = space};
}

Instruction& Decoder::Emit(Handler handler, const std::vector<Slot>& slots) {
  if (!handler) Refuse();
  fresh_.reset();
  Instruction& instruction = decoded_.code.emplace_back(blank_);
  instruction.run = handler;
  std::ranges::copy(slots, instruction.slots.begin());
  return instruction;
}

void Decoder::EmitBranch(Handler handler, const Operand& label, const std::vector<Slot>& slots) {
  const std::optional<uint32_t> target = function_->FindLabel(scope(), label.name);
  if (!target) {
    Refuse(fmt::format("a branch to `{}`, which is no label", label.name));
    return;
  }
  decoded_.branches.push_back(decoded_.code.size());
  Emit(handler, slots).immediate = *target;
}

Slot Decoder::Step(Handler handler, const std::vector<Slot>& sources) {
  const Slot result = NewScratch();
  std::ranges::copy(sources, Emit(handler, {result}).slots.begin() + 1);
  last().form = Instruction::kPure;
  fresh_ = result;
  return result;
}

void Decoder::Assign(const Operand& destination, Slot value) {
  const Slot slot = Destination(destination);
  if (std::exchange(fresh_, std::nullopt) == value) {
    last().slots[0] = slot;
  } else if (destination.name != "_") {
    Emit(kLanewise<Same>, {slot, value}).form = Instruction::kPure;
  }
}

void Decoder::Refuse(std::string what) {
  if (!refusal_) refusal_ = what.empty() ? NameInstruction() : std::move(what);
}

std::string Decoder::NameInstruction() const {
  std::string name(statement_->opcode);
  for (const std::string_view modifier : statement_->modifiers) name.append(".").append(modifier);
  return fmt::format("the instruction `{}`", name);
}

Decoded Decoder::Finish() && {
  if (!all_taken() || operands_used_ != operand_count()) Refuse();
  if (!refusal_) return std::move(decoded_);
  decoded_ = {};
  blank_.guard = Instruction::kAlways;
  if (statement_->guard) DecodeGuard(*statement_->guard);
  Emit(RunRefused).immediate = program().refusals.size();
  program().refusals.push_back(*std::move(refusal_));
  return std::move(decoded_);
}

}  // namespace gpujob::cpu
