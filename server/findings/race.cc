#include "server/findings/race.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "common/job_words.h"
#include "server/findings/explain.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob::findings {
namespace {

using Racer = internal::Fault::Racer;

bool Mentions(std::string_view code, const char* word) {
  return code.find(word) != std::string_view::npos;
}

// The code between two lines of one function, without comments. Nothing if they may be in two.
std::optional<std::string> CodeBetween(const v1::Location& one, const v1::Location& other,
                                       const Sources& sources) {
  constexpr uint32_t kFarthest = 500;
  const auto [upper, lower] = std::minmax({one.line(), other.line()});
  if (one.file() != other.file() || upper == 0 || lower - upper > kFarthest) return std::nullopt;
  std::string code;
  v1::Location between = one;
  for (uint32_t line = upper + 1; line <= lower && lower > upper; ++line) {
    between.set_line(line);
    QuoteLine(sources, between);
    const std::string text = between.text().substr(0, between.text().find("//"));
    if (text.starts_with('}') || Mentions(text, "__global__") || Mentions(text, "__device__")) {
      return std::nullopt;
    }
    if (line < lower) code += text;
  }
  return code;
}

bool HasBarrier(std::string_view code, bool within_warp) {
  return Mentions(code, "__syncthreads") || Mentions(code, ".sync(") ||
         (within_warp && Mentions(code, "__syncwarp"));
}

const char* NounOf(const Racer& racer) { return racer.write() ? "write" : "read"; }

std::string NameLine(const v1::Location& line, const v1::Location& seen_from) {
  if (line.line() == 0) return "an unknown line";
  return line.file() == seen_from.file() ? fmt::format("line {}", line.line())
                                         : fmt::format("{}:{}", line.file(), line.line());
}

std::string HintFor(const Racer& first, const Racer& second, bool within_warp, bool round_a_loop) {
  const std::string_view barrier = within_warp ? "__syncwarp()" : "__syncthreads()";
  const std::string_view why = within_warp ? "a warp's threads need not run in step; " : "";
  const std::string from = NameLine(first.location(), second.location());
  if (first.location().line() == 0 || second.location().line() == 0) {
    return fmt::format(
        "{}add {} between the two accesses; with -lineinfo, the finding has their lines", why,
        barrier);
  }
  if (round_a_loop) {
    return fmt::format("{}add {} after {}, before the loop comes back to line {}", why, barrier,
                       from, second.location().line());
  }
  if (!SameLine(first.location(), second.location())) {
    return fmt::format("{}add {} between {} and line {}", why, barrier, from,
                       second.location().line());
  }
  if (first.write() && second.write()) {
    return "several threads write this address; let only one of them, or use an atomic operation";
  }
  return fmt::format("{}read into a variable, call {}, write, and call it again", why, barrier);
}

std::string DetailOf(const Racer& first, const Racer& second, const internal::Fault& fault) {
  const auto did = [&](const Racer& racer) {
    return fmt::format("thread {} {} at {}", FormatIndex(racer.thread().thread()),
                       racer.write() ? "writes" : "reads",
                       NameLine(racer.location(), second.location()));
  };
  return fmt::format("{} and {}, {}in block {}", did(first), did(second),
                     fault.has_access() ? fmt::format("both at byte {} of shared memory ",
                                                      fault.access().address())
                                        : "",
                     FormatIndex(first.thread().block()));
}

bool SeemsToLock(const internal::SourceText& source) {
  return Mentions(source.text(), "while (atomicCAS") || Mentions(source.text(), "while(atomicCAS");
}

// Turns the account of a race in shared memory into that of one in global memory.
void MakeGlobal(const Racer& first, const Racer& second, const internal::Fault::Access& access,
                std::span<const PlacedBuffer> buffers, const Sources& sources,
                v1::Finding& finding) {
  std::string subject = access.has_region() ? access.region().name() : "global memory";
  std::string place =
      fmt::format("byte {} of {}", access.address() - access.region().address(), subject);
  if (const std::optional<v1::Element> element = ElementOf(access, buffers)) {
    *finding.mutable_element() = *element;
    subject = fmt::format("`{}`", element->argument());
    place = fmt::format("{}[{}]", element->argument(), element->index());
  }
  const auto did = [&](const Racer& racer) {
    return fmt::format("{} {} at {}", NameThread(racer.thread()),
                       racer.write() ? "writes" : "reads",
                       NameLine(racer.location(), second.location()));
  };
  finding.set_kind(std::string(kGlobalRace));
  finding.set_message(
      fmt::format("race in {}: {} after {}", subject, NounOf(second), NounOf(first)));
  finding.set_detail(fmt::format("{} and {}, both at {}", did(first), did(second), place));
  finding.mutable_race()->clear_shared_address();
  if (std::ranges::any_of(sources, SeemsToLock)) {
    finding.set_hint(
        "if a lock is to guard this, call __threadfence() after taking it and before releasing it, "
        "and release it with atomicExch; otherwise use an atomic operation such as atomicAdd");
  } else if (SameLine(first.location(), second.location())) {
    finding.set_hint(
        "to update one place from many threads, use an atomic operation such as atomicAdd; "
        "otherwise give each thread a place of its own, as in a second buffer");
  } else if (FormatIndex(first.thread().block()) != FormatIndex(second.thread().block())) {
    finding.set_hint(
        "blocks do not wait for each other; use two launches, or call __threadfence() before the "
        "atomic operation that tells the other block");
  }
}

}  // namespace

v1::Finding ExplainRace(const internal::Fault& fault, const Sources& sources,
                        std::span<const PlacedBuffer> buffers) {
  // Within one line, the race that matters is of a read with a write that was meant to be done.
  const auto order = [](const Racer& racer) {
    return std::tuple(racer.location().line(), !racer.write());
  };
  Racer first = fault.racers(0);
  Racer second = fault.racers(1);
  const std::optional<std::string> between =
      CodeBetween(first.location(), second.location(), sources);
  // Lines say nothing of the order of two functions, but the code into which both were inlined
  // does.
  const auto inlined_order = [](const Racer& racer) {
    return std::tuple(racer.offset(), !racer.write());
  };
  if (between ? order(second) < order(first) : inlined_order(second) < inlined_order(first)) {
    std::swap(first, second);
  }
  // With a barrier between them, they can meet only when a loop comes round.
  const bool one_block =
      FormatIndex(first.thread().block()) == FormatIndex(second.thread().block());
  const bool round_a_loop = one_block && between && HasBarrier(*between, fault.warning());
  if (round_a_loop) std::swap(first, second);

  v1::Finding finding = Error(kSharedRace, fmt::format("race in shared memory: {} after {}",
                                                       NounOf(second), NounOf(first)));
  finding.set_tool(fault.tool());
  finding.set_count(std::clamp<uint64_t>(fault.count(), 1, std::numeric_limits<uint32_t>::max()));
  finding.set_hint(HintFor(first, second, fault.warning(), round_a_loop));
  if (second.has_location()) *finding.mutable_location() = second.location();
  *finding.add_related() = first.location();
  finding.mutable_related(0)->set_label(fmt::format("the {} that it races with", NounOf(first)));

  v1::Race& race = *finding.mutable_race();
  race.set_type(!second.write() ? v1::Race::READ_AFTER_WRITE
                : first.write() ? v1::Race::WRITE_AFTER_WRITE
                                : v1::Race::WRITE_AFTER_READ);
  race.set_within_warp(fault.warning());
  if (fault.has_access()) race.set_shared_address(fault.access().address());
  if (first.has_thread() && second.has_thread()) {
    *finding.add_threads() = first.thread();
    *finding.add_threads() = second.thread();
    finding.set_detail(DetailOf(first, second, fault));
  }
  if (fault.access().space() == internal::Fault::Access::GLOBAL)
    MakeGlobal(first, second, fault.access(), buffers, sources, finding);
  return finding;
}

}  // namespace gpujob::findings
