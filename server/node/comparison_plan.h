#pragma once

#include "absl/status/statusor.h"
#include "server/bind/bind.h"
#include "server/node/bound_pass.h"

// What verifying and timing add to a pass of kernels. Pure.
namespace gpujob::node {

// Only a plain pass runs the job's reference.
bool NeedsReference(const internal::Pass& pass);

// Adds the reference to the binding and the request. False if the pass ends here, as `result` says.
absl::StatusOr<bool> PlanReference(const internal::Pass& pass, const Compiled& reference,
                                   bind::Binding& binding, BoundPass& bound,
                                   internal::PassResult& result);

// For a benchmark's pass: says how to sample, and counts the memory that this takes.
void PlanSampling(const internal::Pass& pass, const v1::Device& device, bind::Binding& binding);

}  // namespace gpujob::node
