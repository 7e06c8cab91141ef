#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "server/worker/process/injected/record.h"

namespace gpujob::injected {

inline constexpr size_t kMostPlaces = 1000;

// Bounds the records of a process's failed calls: those from one place, and the places.
class FailureTally {
 public:
  enum class Verdict : uint8_t { kRecord, kRecordAsLast, kDrop };

  // For a call that has failed at `place`.
  Verdict Count(const Stack& place) {
    constexpr int kMostAtOnePlace = 100;
    if (counts_.size() >= kMostPlaces && !counts_.contains(place)) {
      if (!std::exchange(full_, true)) Record({"blind", "calls failed in too many places"});
      return Verdict::kDrop;
    }
    int& count = counts_[place];
    if (count == kMostAtOnePlace) return Verdict::kDrop;
    return ++count == kMostAtOnePlace ? Verdict::kRecordAsLast : Verdict::kRecord;
  }

 private:
  std::map<Stack, int> counts_;
  bool full_ = false;
};

}  // namespace gpujob::injected
