#include "server/worker/cpu/speculation.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace gpujob::cpu {
namespace {

using Condition = Speculation::Condition;

// Whether it can be part of a stretch: one in which a thread only loads and computes.
bool IsStraight(const Instruction& instruction) {
  const Semantics semantics = instruction.semantics;
  const bool loads = instruction.loaded_values > 0 && !semantics.strong && !semantics.is_volatile;
  return instruction.guard == Instruction::kAlways &&
         (loads || instruction.form != Instruction::kImpure);
}

bool MayBeSpeculative(const Instruction& instruction) {
  return instruction.loaded_values > 0 && instruction.slots[0] < 0 &&
         (instruction.space == Space::kShared || instruction.space == Space::kGlobal);
}

// Of an instruction that is not straight, all slots count as sources.
std::span<const Slot> SourcesOf(const Instruction& instruction) {
  const std::span<const Slot> slots = instruction.slots;
  if (!IsStraight(instruction)) return slots;
  return instruction.loaded_values > 0 ? slots.first(1) : slots.subspan(1);
}

std::span<const Slot> ResultsOf(const Instruction& instruction) {
  const std::span<const Slot> slots = instruction.slots;
  if (!IsStraight(instruction)) return {};
  return instruction.loaded_values > 0 ? slots.subspan(1, instruction.loaded_values)
                                       : slots.first(1);
}

bool Asks(const std::vector<Condition>& conditions, Slot predicate, bool holds) {
  return std::ranges::any_of(conditions, [&](const Condition& one) {
    return one.predicate == predicate && one.holds == holds;
  });
}

class Finder {
 public:
  explicit Finder(Program& program) : program_(program), registers_(program.slot_count) {}

  void Run() {
    Survey();
    for (size_t pc = program_.code.size(); pc-- > 0;) {
      Instruction& instruction = program_.code[pc];
      if (IsStraight(instruction)) {
        instruction.loaded_values > 0 ? VisitLoad(pc) : VisitStep(pc);
      } else {
        stretch_ = {};
        for (const Slot source : SourcesOf(instruction)) Use(source, {});
        Use(instruction.predicate, {});
      }
      if (instruction.is_target) stretch_ = {};
    }
  }

 private:
  struct Register {
    size_t written_in = 0;  // A stretch, counted from 1.
    bool outlives_stretch = false;
    std::optional<size_t> last_load;  // Of a variable, among those that its value comes from.
  };

  // What is known of the rest of the stretch, as the code is read backwards.
  struct Rest {
    // The conditions that all uses of a register have in common, the latest first.
    std::map<Slot, std::vector<Condition>> uses;
    std::set<Slot> written;
  };

  void Survey() {
    size_t stretch = 1;
    const auto read = [&](Slot slot) {
      if (slot >= 0 && registers_[slot].written_in != stretch)
        registers_[slot].outlives_stretch = true;
    };
    for (size_t pc = 0; pc < program_.code.size(); ++pc) {
      const Instruction& instruction = program_.code[pc];
      if (instruction.is_target) ++stretch;
      read(instruction.predicate);
      std::optional<size_t> last_load;
      if (MayBeSpeculative(instruction)) last_load = pc;
      for (const Slot source : SourcesOf(instruction)) {
        read(source);
        if (source < 0) continue;
        last_load = std::max(last_load, registers_[source].last_load);
        if (instruction.form > Instruction::kPure)
          last_loads_[{pc, source}] = registers_[source].last_load;
      }
      for (const Slot result : ResultsOf(instruction)) {
        registers_[result].written_in = stretch;
        registers_[result].last_load = last_load;
      }
      if (!IsStraight(instruction)) ++stretch;
    }
    for (const Slot slot : program_.PassedSlots()) registers_[slot].outlives_stretch = true;
  }

  void Use(Slot slot, const std::vector<Condition>& conditions) {
    if (slot < 0) return;
    const auto [entry, is_first] = stretch_.uses.try_emplace(slot, conditions);
    if (is_first) return;
    std::erase_if(entry->second, [&](const Condition& one) {
      return !Asks(conditions, one.predicate, one.holds);
    });
  }

  void Add(const Condition& condition, std::vector<Condition>& conditions) const {
    constexpr size_t kMost = 8;
    if (stretch_.written.contains(condition.predicate)) return;
    if (conditions.size() == kMost) conditions.erase(conditions.begin());
    conditions.push_back(condition);
  }

  // The conditions on the value that `slot` gets here; nothing if it has no use.
  std::optional<std::vector<Condition>> Define(Slot slot) {
    stretch_.written.insert(slot);
    auto uses = stretch_.uses.extract(slot);
    if (registers_[slot].outlives_stretch) return std::vector<Condition>();
    return uses ? std::optional(std::move(uses.mapped())) : std::nullopt;
  }

  // What must hold for slot `source` of the step to count.
  std::optional<Condition> ConditionOn(size_t pc, size_t source) const {
    const Instruction& step = program_.code[pc];
    if (source > 2 || step.form == Instruction::kPure) return std::nullopt;
    if (step.form == Instruction::kChoice) return Condition{pc, step.slots[3], source == 1};
    return Condition{pc, step.slots[3 - source], step.form == Instruction::kBoth};
  }

  // What is used only if `a && b` is used only if `a`; likewise for the opposite of `a || b`.
  void AddWhatFollows(size_t pc) {
    constexpr size_t kMostRegisters = 256;  // Or the time would go with the square of the code.
    if (stretch_.uses.size() > kMostRegisters) return;
    for (const size_t source : {1, 2}) {
      const std::optional<Condition> side = ConditionOn(pc, source);
      for (auto& [slot, conditions] : stretch_.uses) {
        if (side && Asks(conditions, program_.code[pc].slots[0], side->holds))
          Add(*side, conditions);
      }
    }
  }

  void VisitStep(size_t pc) {
    const Instruction& step = program_.code[pc];
    const bool is_last_write = !stretch_.written.contains(step.slots[0]);
    const auto on_result = Define(step.slots[0]);
    if (is_last_write && step.form >= Instruction::kBoth) AddWhatFollows(pc);
    for (size_t source = 1; on_result && source < step.slots.size(); ++source) {
      std::vector<Condition> conditions = *on_result;
      if (const std::optional<Condition> own = ConditionOn(pc, source)) Add(*own, conditions);
      Use(step.slots[source], conditions);
    }
  }

  void VisitLoad(size_t pc) {
    Instruction& load = program_.code[pc];
    const uint32_t bytes = load.access_bytes / load.loaded_values;
    // Only earlier loads can excuse this one, or two bad values could excuse each other.
    const auto is_too_late = [&](const Condition& one) {
      return last_loads_[{one.pc, one.predicate}] >= pc;
    };
    std::vector<Speculation> values;
    for (uint32_t offset = 0; const Slot result : ResultsOf(load)) {
      if (auto conditions = Define(result)) {
        std::erase_if(*conditions, is_too_late);
        values.push_back({pc, offset, bytes, *std::move(conditions)});
      }
      offset += bytes;
    }
    Use(load.slots[0], {});

    const auto is_sure = [](const Speculation& value) { return value.conditions.empty(); };
    if (!MayBeSpeculative(load) || std::ranges::all_of(values, is_sure)) return;
    load.speculative = true;
    load.unused_bytes = 0;  // Those values are left out here.
    for (Speculation& value : values) {
      const size_t known_at = is_sure(value) ? pc + 1 : value.conditions.front().pc;
      program_.code[known_at].settles = true;
      program_.speculations.emplace(known_at, std::move(value));
    }
  }

  Program& program_;
  std::vector<Register> registers_;
  // Register::last_load, as it is at each step that tests the register.
  std::map<std::pair<size_t, Slot>, std::optional<size_t>> last_loads_;
  Rest stretch_;
};

}  // namespace

void FindSpeculations(Program& program) {
  if (std::ranges::any_of(program.code, MayBeSpeculative)) Finder(program).Run();
}

}  // namespace gpujob::cpu
