#include "server/worker/cpu/machine/program.h"

namespace gpujob::cpu {

std::vector<Slot> Program::PassedSlots() const {
  std::vector<Slot> slots;
  const auto add = [&](const std::vector<Place>& places) {
    for (const Place& place : places) {
      if (const Slot slot = place.slot.value_or(-1); slot >= 0) slots.push_back(slot);
    }
  };
  for (const Signature& call : calls) add(call.parameters);
  for (const std::optional<Routine>& routine : routines) {
    if (routine) add(routine->signature.results);
  }
  return slots;
}

}  // namespace gpujob::cpu
