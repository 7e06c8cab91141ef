#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "gpujob/v1/spec.pb.h"

namespace gpujob::bench {

using Clock = std::chrono::steady_clock;

inline double MillisecondsBetween(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double, std::milli>(end - start).count();
}

// Where a job's time went, in milliseconds.
using Phases = std::map<std::string, double>;

// Takes a job with one array, in memory, to the bytes of its one output. `phases` may be null.
using Caller = std::function<absl::StatusOr<std::string>(v1::JobSpec spec, Phases* phases)>;

// Each caller has connections of its own. `server` is "gpujobd", whose address may be a token,
// "peer" or "echo".
absl::StatusOr<Caller> Connect(std::string_view server, const std::string& address);

}  // namespace gpujob::bench
