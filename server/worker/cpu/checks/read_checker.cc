// Reads of memory that nothing has written.

#include "server/worker/cpu/checks/sightings.h"
#include "server/worker/cpu/checks/source_probe.h"
#include "server/worker/cpu/checks/split_checker.h"

namespace gpujob::cpu {
namespace {

class ReadChecker : public SourceProbe {
 public:
  ReadChecker(const Launch& launch, WrittenMemory& global)
      : SourceProbe(*launch.program), launch_(launch), global_(global) {}

  void OnBlock(const Block& block) override {
    Shared& shared = shared_[&block];
    Settle(shared);
    shared = {.block = block.rank(), .written = WrittenBytes(block.shared().size)};
    // The system clears the part that it reserves.
    shared.written.Add(0, OriginOf(Space::kShared) + kSharedStart - block.shared().address);
  }

  void OnAccess(const Touch& touch) override {
    if (touch.region.space == Space::kShared) return OnShared(touch);
    WrittenBytes* const written = BytesOf(touch.region);
    if (written == nullptr) return;
    for (const uint32_t lane : Each(touch.lanes)) {
      const uint64_t offset = touch.addresses[lane] - touch.region.address;
      const uint64_t missing =
          Reads(touch) ? written->Missing(offset, touch.bytes, touch.instruction.unused_bytes) : 0;
      if (missing != 0) {
        Incident read = BlindRead(touch, lane);
        read.access->address += std::countr_zero(missing);
        const uint64_t buffer = touch.region.name.empty() ? touch.region.address : 0;
        sightings_.Add(touch.warp.block().rank(), buffer, read);
      }
      if (touch.write) written->Add(offset, touch.bytes);
    }
  }

  void OnRelease(std::span<const Party> parties) override {
    Settle(shared_[&parties.front().warp->block()]);
  }

  void Absorb(ReadChecker& other) {
    for (auto& [block, shared] : other.shared_) Settle(shared);
    sightings_.Absorb(other.sightings_);
  }

  void Conclude(const Sources& sources, run::LaunchResult& result) {
    for (auto& [block, shared] : shared_) Settle(shared);
    result.hazards = sightings_.Faults(launch_, sources);
  }

 private:
  struct Shared {
    uint64_t block = 0;
    WrittenBytes written;
    // Since the last barrier, by offset. One whose bytes another thread writes before the next
    // barrier has only lost a race, which is racecheck's to report.
    std::map<uint64_t, Incident> blind_reads;
  };

  static bool Reads(const Touch& touch) {
    return !touch.write || touch.instruction.semantics.combines;
  }

  static Incident BlindRead(const Touch& touch, uint32_t lane) {
    return {.kind = Incident::kUninitialized,
            .access = {{touch.addresses[lane], touch.bytes, false, touch.region}},
            .line = touch.warp.UserLine(touch.instruction, lane),
            .thread = touch.warp.RankOf(lane)};
  }

  void OnShared(const Touch& touch) {
    Shared& shared = shared_[&touch.warp.block()];
    // CUB loads spare slots, and then ignores their values.
    const bool judged = touch.write ? Reads(touch) : !touch.instruction.in_header;
    for (const uint32_t lane : Each(touch.lanes)) {
      const uint64_t offset = touch.addresses[lane] - touch.region.address;
      // Any byte will do: libraries copy whole structs through shared memory, padding and all.
      if (judged && !shared.written.HasAny(offset, touch.bytes)) {
        const auto [read, is_first] =
            shared.blind_reads.try_emplace(offset, BlindRead(touch, lane));
        if (!is_first) ++read->second.count;
      }
      if (!touch.write) continue;
      shared.written.Add(offset, touch.bytes);
      for (auto read = shared.blind_reads.lower_bound(offset);
           !Reads(touch) && read != shared.blind_reads.end() &&
           read->first < offset + touch.bytes;) {
        const bool own = read->second.thread == touch.warp.RankOf(lane);
        read = own ? std::next(read) : shared.blind_reads.erase(read);
      }
    }
  }

  void Settle(Shared& shared) {
    for (const auto& [offset, read] : std::exchange(shared.blind_reads, {}))
      sightings_.Add(shared.block, 1, read);
  }

  // Null for a variable, which always has a value.
  WrittenBytes* BytesOf(const Region& region) {
    if (WindowOf(region.address) >= kFirstHeapWindow) {
      return &global_.try_emplace(region.address, region.size).first->second;
    }
    const auto found = global_.find(region.address);
    return found == global_.end() ? nullptr : &found->second;
  }

  const Launch& launch_;
  WrittenMemory& global_;
  std::unordered_map<const Block*, Shared> shared_;
  Sightings sightings_;
};

}  // namespace

std::unique_ptr<Checker> CheckReads(const Launch& launch, WrittenMemory& written) {
  // Blocks from malloc join `written` as they are met.
  const size_t cores = launch.heap->blocks().empty() ? CoresFor(launch) : 1;
  return std::make_unique<SplitChecker<ReadChecker>>(cores, launch, written);
}

}  // namespace gpujob::cpu
