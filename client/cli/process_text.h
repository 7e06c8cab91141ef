#pragma once

#include <string>

#include "client/cli/palette.h"
#include "gpujob/v1/job.pb.h"

namespace gpujob::cli {

// A table of the kernels that took longest, and a line for the transfers.
std::string RenderDeviceUse(const v1::ProcessReport& process, const Palette& palette);

}  // namespace gpujob::cli
