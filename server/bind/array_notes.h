#pragma once

#include <string>
#include <vector>

#include "gpujob/internal/plan.pb.h"

namespace gpujob::bind {

// For the user: where the kernel sees an array otherwise than it was saved. None for a buffer that
// is made on the server.
std::vector<std::string> NotesOnArray(const internal::PlannedBuffer& buffer);

}  // namespace gpujob::bind
