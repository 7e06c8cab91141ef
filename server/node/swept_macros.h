#pragma once

#include <string>

#include "gpujob/internal/module.pb.h"
#include "gpujob/internal/pass.pb.h"

// Where the code has a name of its own that a sweep has made a macro. Pure.
namespace gpujob::node {

// Why a sweep's macros cannot have their effect in this compilation; empty if they can.
std::string ObjectionToMacros(const internal::Pass& pass, const internal::Compilation& compilation);

// For a compile error that has no better hint, if its line has one of the sweep's macros.
void AddSweepHint(const internal::Pass& pass, v1::Finding& finding);

}  // namespace gpujob::node
