// Two accesses to one byte, one of them a write, that nothing puts in order.

#include "server/worker/cpu/checks/race_log.h"
#include "server/worker/cpu/checks/source_probe.h"
#include "server/worker/cpu/checks/split_checker.h"
#include "server/worker/cpu/machine/block.h"

namespace gpujob::cpu {
namespace {

class RaceChecker : public SourceProbe {
 public:
  RaceChecker(const Launch& launch, uint64_t spare_bytes, std::shared_ptr<GlobalShadow> global)
      : SourceProbe(*launch.program),
        launch_(launch),
        code_(launch.program->code),
        spare_bytes_(spare_bytes),
        global_(std::move(global)) {}

  StripeLocks* locks() override { return &global_->locks; }

  void OnBlock(const Block& block) override {
    BlockState& state = blocks_[&block];
    state.ordering.Start(block.rank());
    state.number = block.rank();
  }

  void OnAccess(const Touch& touch) override {
    if (code_.size() > Stamp::kMostInstructions) return;
    BlockState& block = blocks_[&touch.warp.block()];
    const Semantics semantics = touch.instruction.semantics;
    has_room_ = global_->taken < spare_bytes_;
    for (const uint32_t lane : Each(touch.lanes)) {
      const uint32_t thread = touch.warp.RankOf(lane);
      const bool signals = semantics.strong || semantics.is_volatile;
      const SignalKey key = {touch.region.space == Space::kShared ? block.number : 0,
                             touch.addresses[lane]};
      const auto signal = signals ? signals_.find(key) : signals_.end();
      if (signal != signals_.end() && (!touch.write || semantics.atomic)) {
        block.ordering.Hear(thread, signal->second);
      }
      const bool tells = signals && touch.write && block.ordering.HasFenced(thread);
      Check(touch, lane, block, tells || signal != signals_.end());
      if (semantics.releases) block.ordering.Fence(thread, semantics.for_block);
      if (signals && touch.write && block.ordering.HasFenced(thread)) {
        block.ordering.Tell(thread, signals_[key]);
      }
    }
  }

  void OnFence(const Instruction& instruction, Warp& warp, LaneMask lanes) override {
    Ordering& ordering = OrderingOf(warp);
    for (const uint32_t lane : Each(lanes)) {
      ordering.Fence(warp.RankOf(lane), instruction.semantics.for_block);
    }
  }

  void OnWarpSync(Warp& warp, LaneMask members) override {
    // As at a barrier, lanes that have exited count as having come.
    const LaneMask gone = members == warp.scheduler().live() ? ~members : 0;
    OrderingOf(warp).SyncWarp(warp.index(), members | gone);
  }

  void OnArrive(std::span<const Party> parties) override {
    const Party& party = parties.front();
    OrderingOf(*party.warp).Arrive(party.key % Barriers::kCount, party.warp->index());
  }

  void OnRelease(std::span<const Party> parties) override {
    uint32_t warps = 0;
    for (const Party& party : parties) warps |= MaskOf(party.warp->index());
    Warp& first = *parties.front().warp;
    OrderingOf(first).Release(parties.front().key % Barriers::kCount, warps,
                              first.block().ExitedWarps());
  }

  void Absorb(const RaceChecker& other) {
    log_.Absorb(other.log_);
    out_of_room_ |= other.out_of_room_;
  }

  void Conclude(const Sources& sources, run::LaunchResult& result) {
    result.hazards = log_.Faults(launch_, sources);
    if (code_.size() > Stamp::kMostInstructions) result.unseen = "the kernel's code is too long";
    if (out_of_room_)
      result.unseen = "the host has no room to follow so much memory; use less data";
    for (const auto& [block, state] : blocks_) {
      if (state.ordering.overwhelmed())
        result.unseen = "threads synchronise through too many addresses; use a smaller grid";
    }
  }

 private:
  struct BlockState {
    uint32_t number = 0;
    Ordering ordering;
    // What an earlier block has left here does not count.
    Shadow shared;
  };

  // The block, for an address in shared memory.
  using SignalKey = std::pair<uint32_t, uint64_t>;

  Ordering& OrderingOf(Warp& warp) { return blocks_[&warp.block()].ordering; }

  void Check(const Touch& touch, uint32_t lane, BlockState& block, bool at_signal) {
    const uint64_t address = touch.addresses[lane];
    const bool shared = touch.region.space == Space::kShared;
    // Cooperative groups keep their own order in the part that the system reserves.
    if (shared && address < OriginOf(Space::kShared) + kSharedStart) return;
    ShadowPage* const page =
        (shared ? block.shared : global_->Around(address)).PageOf(address, shared || has_room_);
    if (page == nullptr) {
      out_of_room_ = true;
      return;
    }
    if (touch.bytes < page->cell_bytes()) page->Split(touch.bytes, global_->taken);
    const Moment now = block.ordering.Now(touch.warp.RankOf(lane));
    const Stamp stamp = {.block = now.block,
                         .time = now.time,
                         .thread = now.thread,
                         .pc = static_cast<uint32_t>(&touch.instruction - code_.data())};
    for (uint64_t at = address; at < address + touch.bytes; at += page->cell_bytes()) {
      const uint32_t used = ~uint32_t{touch.instruction.unused_bytes} >> (at - address);
      if (used % (1U << page->cell_bytes()) == 0) continue;
      Visit{*this, touch, block.ordering, *page, at, stamp, at_signal}.Run();
    }
  }

  // One access's visit to one cell.
  struct Visit {
    using enum ShadowPage::Plane;

    void Run() const {
      // Threads that all store the same value leave that value.
      if (!touch.write || HasLane(touch.changed, stamp.thread % kWarpSize)) {
        for (const auto plane : {kWrite, kAtomic, kOtherAtomic}) Judge(Get(plane), true);
      }
      if (!touch.write) return Remember(kRead, kOtherRead);
      for (const Stamp& read : {Get(kRead), Get(kOtherRead)}) {
        if (touch.instruction.semantics.allows_peek && read.time == stamp.time &&
            InThisWarp(read)) {
          checker.log_.NotePeek(read.pc);
        }
        Judge(read, false);
      }
      if (IsStrong(stamp)) return Remember(kAtomic, kOtherAtomic);
      Set(kWrite, stamp);
      for (const auto plane : {kRead, kOtherRead, kAtomic, kOtherAtomic}) Set(plane, {});
    }

    bool InThisWarp(const Stamp& other) const {
      return other.block == stamp.block && other.thread / kWarpSize == stamp.thread / kWarpSize;
    }
    bool shared() const { return touch.region.space == Space::kShared; }
    size_t cell() const {
      return (address % ShadowPage::kBytes) >> std::countr_zero(page.cell_bytes());
    }
    Stamp Get(ShadowPage::Plane plane) const {
      const Stamp found = page.Get(plane, cell());
      return shared() && found.block != stamp.block ? Stamp() : found;
    }
    void Set(ShadowPage::Plane plane, Stamp value) const {
      page.Set(plane, cell(), value, checker.global_->taken);
    }

    // Whatever comes after this access comes after those before it too, so it can replace one.
    // Failing that, two blocks' are the best to keep: only a signal can put a write after both.
    void Remember(ShadowPage::Plane first, ShadowPage::Plane other) const {
      const Stamp kept = Get(first);
      if (!kept || ordering.IsBeforeInBlock(kept.moment(), stamp.thread)) return Set(first, stamp);
      const Stamp rival = Get(other);
      const bool rival_is_further =
          kept.block == stamp.block && rival && rival.block != stamp.block;
      Set(rival_is_further ? first : other, stamp);
    }

    // In shared memory, volatile mostly marks code that counts on a warp running in step.
    bool IsStrong(const Stamp& one) const {
      const Semantics semantics = checker.code_[one.pc].semantics;
      return semantics.strong || (semantics.is_volatile && !shared());
    }

    bool MayMeet(const Stamp& earlier) const {
      const Semantics other = checker.code_[earlier.pc].semantics;
      if (at_signal && shared() && !InThisWarp(earlier)) return other.strong || other.is_volatile;
      // Volatile does not make `+=` atomic: one of the two is lost.
      if (!at_signal && other.updates && touch.instruction.semantics.updates) return false;
      const bool for_block = other.for_block || touch.instruction.semantics.for_block;
      return IsStrong(earlier) && IsStrong(stamp) && (!for_block || earlier.block == stamp.block);
    }

    // As when the last block to count itself in sets the counter back.
    bool WasHeard(const Stamp& earlier) const {
      if (!checker.code_[earlier.pc].semantics.strong) return false;
      const auto signal = checker.signals_.find(
          {shared() ? stamp.block : 0, touch.addresses[stamp.thread % kWarpSize]});
      return signal != checker.signals_.end() &&
             ordering.HasHeard(signal->second, earlier.moment(), stamp.thread);
    }

    void Judge(const Stamp& earlier, bool wrote) const {
      if (!earlier || MayMeet(earlier) || ordering.IsBefore(earlier.moment(), stamp.thread) ||
          WasHeard(earlier))
        return;
      checker.log_.Add({earlier, wrote}, {stamp, touch.write}, address, touch);
    }

    RaceChecker& checker;
    const Touch& touch;
    const Ordering& ordering;
    ShadowPage& page;
    uint64_t address;
    Stamp stamp;
    // It is an atomic or volatile access to a flag that comes after a fence.
    bool at_signal;
  };

  const Launch& launch_;
  const std::span<const Instruction> code_;
  const uint64_t spare_bytes_;
  const std::shared_ptr<GlobalShadow> global_;
  bool has_room_ = true;
  bool out_of_room_ = false;
  std::unordered_map<const Block*, BlockState> blocks_;
  std::map<SignalKey, Signal> signals_;
  RaceLog log_;
};

// Signals, and the loads that only look before an atomic, are followed in one order of all blocks.
bool NeedsOneCore(const Instruction& instruction) {
  return instruction.semantics.releases || instruction.semantics.allows_peek;
}

}  // namespace

std::unique_ptr<Checker> CheckRaces(const Launch& launch, uint64_t spare_bytes) {
  const size_t cores =
      std::ranges::any_of(launch.program->code, NeedsOneCore) ? 1 : CoresFor(launch);
  const auto global = std::make_shared<GlobalShadow>();
  return std::make_unique<SplitChecker<RaceChecker>>(cores, launch, spare_bytes, global);
}

}  // namespace gpujob::cpu
