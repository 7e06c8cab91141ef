#pragma once

#include "server/worker/cpu/machine/program.h"

namespace gpujob::cpu {

// A load of a variable by its name cannot fault, so the compiler may turn `if (i < n) a += s[3]`
// into a load by all threads and a choice between two values. This fills `program.speculations`
// with those whose value is only used under such choices, in the same straight stretch of code.
void FindSpeculations(Program& program);

}  // namespace gpujob::cpu
