#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpujob/v1/spec.pb.h"
#include "server/expand/scope.h"

namespace gpujob::expand {

// A value for each of a sweep's axes.
using Point = std::vector<std::string>;

// It stops at the type's largest value.
uint64_t CountPoints(const v1::Sweep& sweep);
Point PointAt(const v1::Sweep& sweep, uint64_t index);

// "TILE=16 N=1e6".
std::string NameOfPoint(const v1::Sweep& sweep, const Point& point);

// Whether the job or its reference has it in the name of a kernel, an argument or a buffer, in the
// value of a macro or an axis, or in a compiler's option.
bool IsNamedIn(const std::string& name, const v1::JobSpec& spec);

// Takes the sweep out of the spec, and puts the point's values where v1::Sweep says that they go.
// Returns the axes that became macros, and defines the others in `scope`.
std::vector<std::string> ApplyPoint(const Point& point, v1::JobSpec& spec, Scope& scope);

}  // namespace gpujob::expand
