#pragma once

#include "gpujob/internal/module.pb.h"
#include "gpujob/internal/pass.pb.h"

namespace gpujob::node {

// Tells of each axis of a sweep that neither the command nor the code names: by a rejection where
// nothing else can read its macro, and otherwise by a note. `reference` may be null. Pure.
void ReportUnusedAxes(const internal::Pass& pass, const internal::Compilation& compilation,
                      const internal::Compilation* reference, internal::PassResult& result);

}  // namespace gpujob::node
