#include "server/worker/cpu/checks/source_probe.h"

#include <ranges>

#include "server/worker/cpu/machine/access.h"
#include "server/worker/cpu/machine/warp.h"

namespace gpujob::cpu {

void SourceProbe::OnStep(const Instruction& instruction, Warp& warp) {
  if (!instruction.settles) return;
  const auto [first, last] = program_.speculations.equal_range(&instruction - program_.code.data());
  settling_ = true;
  for (const Speculation& value : std::ranges::subrange(first, last) | std::views::values) {
    LaneMask lanes = warp.scheduler().group();
    for (const Speculation::Condition& condition : value.conditions) {
      const LaneMask holds = TrueLanes(warp.Read(condition.predicate));
      lanes &= condition.holds ? holds : ~holds;
    }
    const Instruction& load = program_.code[value.pc];
    WarpAccess access = AccessOf(load, warp.Read(load.slots[0]), /*write=*/false);
    access.offset += value.offset;
    access.bytes = value.bytes;
    TellProbe(load, warp, lanes, access);
  }
  settling_ = false;
}

}  // namespace gpujob::cpu
