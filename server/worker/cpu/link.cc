#include "server/worker/cpu/link.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "fmt/core.h"
#include "server/worker/cpu/instructions/opcodes.h"
#include "server/worker/cpu/machine/hardware.h"
#include "server/worker/cpu/speculation.h"

namespace gpujob::cpu {
namespace {

// Through a pointer, a function can call any other.
std::vector<uint32_t> CalleesOf(const Function& caller, const Syntax& syntax) {
  std::vector<uint32_t> callees;
  bool indirect = false;
  for (const Statement& statement : caller.statements) {
    if (statement.opcode != "call") continue;
    const auto target = std::ranges::find(statement.operands, Operand::kName, &Operand::kind);
    if (target != statement.operands.end() && syntax.function_index.contains(target->name)) {
      callees.push_back(syntax.function_index.at(target->name));
    } else {
      indirect = true;
    }
  }
  for (uint32_t index = 0; indirect && index < syntax.functions.size(); ++index)
    callees.push_back(index);
  std::erase_if(callees, [&](uint32_t index) {
    return !syntax.functions[index].defined || syntax.functions[index].is_kernel;
  });
  return callees;
}

// Callees before callers, as far as recursion allows; the kernel is last.
std::vector<uint32_t> CallOrder(uint32_t kernel, const Syntax& syntax) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(syntax.functions.size());
  // The path from the kernel, with the callees that each function on it has left.
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> path;
  path.emplace_back(kernel, CalleesOf(syntax.functions[kernel], syntax));
  while (!path.empty()) {
    auto& [function, callees] = path.back();
    if (callees.empty()) {
      order.push_back(function);
      path.pop_back();
      continue;
    }
    const uint32_t callee = callees.back();
    callees.pop_back();
    if (seen[callee]) continue;
    seen[callee] = true;
    path.emplace_back(callee, CalleesOf(syntax.functions[callee], syntax));
  }
  return order;
}

Routine DecodeFunction(ProgramBuilder& builder, const Function& function) {
  FunctionBuilder names(builder, function);
  std::vector<Instruction>& code = builder.program().code;
  std::vector<size_t> starts;
  std::vector<size_t> branches;
  const auto append = [&](const Statement& statement) {
    Decoded decoded = Decode(names, statement);
    if (!decoded.code.empty()) decoded.code.front().begins_statement = true;
    for (Instruction& instruction : decoded.code) {
      instruction.in_header = builder.module().sources->IsInHeader(statement);
    }
    starts.push_back(code.size());
    for (const size_t branch : decoded.branches) branches.push_back(code.size() + branch);
    code.insert(code.end(), decoded.code.begin(), decoded.code.end());
  };
  for (const Statement& statement : function.statements) append(statement);
  append({.opcode = "ret", .line = function.line});
  for (const size_t branch : branches) {
    code[branch].immediate = starts[code[branch].immediate];
    code[code[branch].immediate].is_target = true;
  }
  return std::move(names).Finish();
}

// The compiler widens reads of `.x`, `.y` and `.z` to the whole vector. The rest is not the user's.
void MarkUnusedBytes(Program& program) {
  std::vector<uint32_t> mentions(program.slot_count);
  const auto mention = [&](Slot slot) {
    if (slot >= 0) ++mentions[slot];
  };
  for (const Instruction& instruction : program.code)
    std::ranges::for_each(instruction.slots, mention);
  std::ranges::for_each(program.PassedSlots(), mention);
  for (Instruction& load : program.code) {
    for (uint32_t byte = 0;
         load.loaded_values > 1 && byte < std::min<uint32_t>(load.access_bytes, 16); ++byte) {
      const Slot value = load.slots.at(1 + (byte * load.loaded_values / load.access_bytes));
      if (value >= 0 && mentions[value] == 1) load.unused_bytes |= 1U << byte;
    }
  }
}

// Whether `value`, which the last of `code` stores, comes from a load of the same address.
bool StoresWhatWasLoaded(std::span<const Instruction> code, Slot value) {
  constexpr size_t kReach = 1024;
  const Instruction& store = code.back();
  std::set<Slot> sources = {value};
  for (const Instruction& earlier :
       code | std::views::reverse | std::views::drop(1) | std::views::take(kReach)) {
    if (earlier.access_bytes == 0) {
      if (sources.contains(earlier.slots[0]))
        sources.insert(earlier.slots.begin(), earlier.slots.end());
    } else if (earlier.loaded_values > 0 && sources.contains(earlier.slots[1]) &&
               earlier.slots[0] == store.slots[0] && earlier.immediate == store.immediate) {
      return true;
    }
    sources.erase(0);  // It fills the slots that an instruction does not use.
  }
  return false;
}

void MarkUpdates(std::span<Instruction> code) {
  for (size_t pc = 0; pc < code.size(); ++pc) {
    Semantics& semantics = code[pc].semantics;
    const auto until_here = code.first(pc + 1);
    if (semantics.is_volatile && code[pc].loaded_values == 0) {
      semantics.updates = StoresWhatWasLoaded(until_here, code[pc].slots[1]);
    } else if (semantics.atomic && !semantics.combines) {
      // An exchange would not notice that what was loaded is out of date.
      semantics.allows_peek = !StoresWhatWasLoaded(until_here, code[pc].slots[2]);
    }
  }
}

ModuleError TooMuch(std::string_view of_what, uint64_t bytes, uint64_t limit,
                    const Function& function) {
  return {.text = fmt::format("`{}` needs {} bytes of {}; the limit is {}", Demangle(function.name),
                              bytes, of_what, limit),
          .line = function.line};
}

}  // namespace

std::variant<Program, ModuleError> Link(const ModuleContext& module, std::string_view kernel) {
  const Syntax& syntax = *module.syntax;
  const auto found = syntax.function_index.find(kernel);
  const Function* entry =
      found == syntax.function_index.end() ? nullptr : &syntax.functions[found->second];
  if (!entry || !entry->is_kernel || !entry->defined) {
    return ModuleError{.text = fmt::format("it has no kernel `{}`", kernel)};
  }
  if (entry->needs_clusters) {
    return ModuleError{
        .cause = ModuleError::kUnsupported, .text = "thread block clusters", .line = entry->line};
  }

  ProgramBuilder builder(module);
  Program& program = builder.program();
  for (const uint32_t index : CallOrder(found->second, syntax)) {
    const Function& function = syntax.functions[index];
    Routine routine = DecodeFunction(builder, function);
    if (routine.frame_bytes > kLocalBytesPerThread) {
      return TooMuch("local memory", routine.frame_bytes, kLocalBytesPerThread, function);
    }
    program.frame_bytes += routine.frame_bytes;
    program.uses_stack |= routine.frame_bytes != 0;
    if (function.is_kernel) {
      program.kernel = std::move(routine);
    } else {
      program.routines[index] = std::move(routine);
    }
  }
  if (program.static_shared_bytes > kSharedBytesPerBlock) {
    return TooMuch("shared memory", program.static_shared_bytes, kSharedBytesPerBlock, *entry);
  }
  if (program.parameter_bytes > kParameterBytes) {
    return TooMuch("parameters", program.parameter_bytes, kParameterBytes, *entry);
  }
  Program linked = std::move(builder).Finish();
  MarkUnusedBytes(linked);
  MarkUpdates(linked.code);
  FindSpeculations(linked);
  return linked;
}

}  // namespace gpujob::cpu
