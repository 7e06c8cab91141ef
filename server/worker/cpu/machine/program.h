#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/worker/cpu/machine/lanes.h"
#include "server/worker/cpu/ptx/type.h"

// A kernel and all that it can call, decoded and ready to run.
namespace gpujob::cpu {

class Warp;
struct Instruction;

// A row of the warp's registers or, if negative, row ~slot of the program's constants.
using Slot = int32_t;

// Executes an instruction for `lanes`, of which there is at least one.
using Handler = void (*)(const Instruction&, Warp&, LaneMask lanes);

// Gives `lanes` their results of a collective in which each of `members` offered a value.
using Finisher = void (*)(const Instruction&, Warp&, LaneMask lanes, LaneMask members,
                          const Row& offered);

struct SourceLine {
  bool known() const { return line != 0; }
  auto operator<=>(const SourceLine&) const = default;

  // An index into Module::sources.
  uint32_t source = 0;
  uint32_t line = 0;
};

// What PTX's model of memory says of an access or a fence. Only the checks care.
struct Semantics {
  // It is atomic, or names an order, so it does not race with another such.
  bool strong : 1 = false;
  bool is_volatile : 1 = false;
  // It reads and writes at once.
  bool atomic : 1 = false;
  // What that writes depends on what it reads.
  bool combines : 1 = false;
  // Code may look at the old value first, with a plain load, and need not see the latest.
  bool allows_peek : 1 = false;
  // It is a volatile store of what was worked out from a load there, as in `x += 1`.
  bool updates : 1 = false;
  // It is a fence, or acts as one too.
  bool releases : 1 = false;
  bool for_block : 1 = false;
};

// A statement of PTX becomes one of these, or a few.
struct Instruction {
  enum Guard : uint8_t { kAlways, kIfTrue, kIfFalse };
  // All but kImpure only work out their result. The last three are selp, and.pred and or.pred.
  enum Form : uint8_t { kImpure, kPure, kChoice, kBoth, kEither };

  Handler run = nullptr;
  // The result and then the sources, unless the handler says otherwise.
  std::array<Slot, 6> slots{};
  Slot predicate = 0;
  Guard guard = kAlways;
  Form form = kImpure;
  // Of a memory access.
  Space space = Space::kGeneric;
  uint8_t access_bytes = 0;
  Semantics semantics;
  bool begins_statement : 1 = false;
  // A branch may lead here.
  bool is_target : 1 = false;
  // Its own line is in one of the toolkit's headers.
  bool in_header : 1 = false;
  // It is the load of some of Program::speculations; and it is where some are filed.
  bool speculative : 1 = false;
  bool settles : 1 = false;
  // Of a load: how many values it gives, and a bit for each byte that no instruction uses.
  uint8_t loaded_values = 0;
  uint16_t unused_bytes = 0;
  // These mean what the handler says.
  uint8_t variant = 0;
  uint64_t immediate = 0;
  Handler inner = nullptr;
  Finisher finish = nullptr;
  // Unknown in a function that lies wholly in the toolkit's headers.
  SourceLine line;
};

// Where an argument or a result is: in a register, or in the function's frame.
struct Place {
  std::optional<Slot> slot;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// One side of a call.
struct Signature {
  // Holds the local address of the function's frame.
  Slot frame = 0;
  std::vector<Place> parameters;
  std::vector<Place> results;
};

// Each function has slots of its own, so lanes at one instruction use the same rows however they
// came there. Only recursion has to save them.
struct Routine {
  uint32_t entry = 0;
  Slot first_slot = 0;
  Slot end_slot = 0;
  uint64_t frame_bytes = 0;
  uint64_t frame_alignment = 16;
  Signature signature;
};

// One value of a load that the compiler may have moved out of an `if`.
struct Speculation {
  struct Condition {
    size_t pc = 0;  // Of the instruction that tests it.
    Slot predicate = 0;
    bool holds = false;
  };

  size_t pc = 0;
  // Within the load's access.
  uint32_t offset = 0;
  uint32_t bytes = 0;
  // A lane keeps the value only if it meets them all.
  std::vector<Condition> conditions;
};

struct Program {
  // The registers that calls and returns read.
  std::vector<Slot> PassedSlots() const;

  // Callees come before callers, so that running the lowest address first finishes a call before
  // the lanes that skipped it go on.
  std::vector<Instruction> code;
  std::vector<Row> constants;
  Slot slot_count = 0;
  // By index into Syntax::functions; absent for those that the kernel cannot call.
  std::vector<std::optional<Routine>> routines;
  Routine kernel;
  std::vector<Signature> calls;
  // By the instruction before which their conditions can be read.
  std::multimap<size_t, Speculation> speculations;
  // What each unsupported instruction would have needed.
  std::vector<std::string> refusals;
  // By SourceLine::source.
  std::vector<std::string> source_paths;

  std::vector<uint64_t> parameter_offsets;
  uint64_t parameter_bytes = 0;
  // Dynamic shared memory starts where static shared memory ends, once it is aligned.
  uint64_t static_shared_bytes = 0;
  uint64_t dynamic_shared_offset = 0;
  // The frames of all functions together.
  uint64_t frame_bytes = 0;
  bool uses_stack = false;
  bool uses_reserved_shared = false;
  // It prints or allocates, which only the thread that launched it may do.
  bool serial = false;
};

}  // namespace gpujob::cpu
