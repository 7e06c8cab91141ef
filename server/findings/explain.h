#pragma once

#include <span>

#include "gpujob/internal/fault.pb.h"
#include "gpujob/v1/finding.pb.h"
#include "server/findings/memory_faults.h"

namespace gpujob::findings {

// A fault in the user's terms: out[1000] rather than an address. For a race, see race.h.
v1::Finding Explain(const internal::Fault& fault, std::span<const PlacedBuffer> buffers);

}  // namespace gpujob::findings
