#pragma once

#include <string>

#include "gpujob/internal/module.pb.h"
#include "gpujob/internal/pass.pb.h"

// Where the code has a name of its own that a sweep has made a macro. Pure.
namespace gpujob::node {

// Why a sweep's macros cannot have their effect in this compilation; empty if they can.
std::string ObjectionToMacros(const internal::Pass& pass, const internal::Compilation& compilation);

}  // namespace gpujob::node
