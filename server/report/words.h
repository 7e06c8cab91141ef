#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpujob/v1/job.pb.h"

// How reports spell a job's facts.
namespace gpujob::report {

// "error" or "warning", which is also SARIF's level and the page's class.
std::string_view LevelOf(const v1::Finding& finding);

// "1,048,576".
std::string Grouped(uint64_t number);

// In at most four characters: "512", "1.2k", "33M".
std::string Compact(uint64_t number);

// "12.5 µs", "74 ms", "1.25 s".
std::string Duration(double milliseconds);

// "2026-01-31T09:30:00Z".
std::string UtcTime(const google::protobuf::Timestamp& time);

// "seen at least 1,024 times"; empty for a single occurrence.
std::string Occurrences(const v1::Finding& finding);

}  // namespace gpujob::report
