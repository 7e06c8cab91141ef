#include "server/findings/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "common/text.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob::findings {
namespace {

using internal::Fault;

v1::Finding BadBarrier(const Fault& fault) {
  const auto says = [&](const char* words) {
    return fault.text().find(words) != std::string::npos;
  };
  v1::Finding finding =
      Error(kBarrier, says("Divergent")           ? "not every thread reaches this barrier"
                      : says("Invalid arguments") ? "a thread is not in the mask that it gives"
                                                  : "a barrier is misused");
  finding.set_detail(fmt::format("{}: {}", WhoFaulted(fault), fault.text()));
  return finding;
}

v1::Finding UnknownReport(const Fault& fault) {
  const size_t title_end = std::min(fault.text().find('\n'), fault.text().size());
  v1::Finding finding = Error(kSanitizer, fault.text().substr(0, title_end));
  finding.set_detail(fault.text());
  if (fault.warning()) finding.set_severity(v1::Finding::WARNING);
  return finding;
}

v1::Finding InvalidUse(const Fault& fault) {
  const size_t title_end = std::min(fault.text().find('\n'), fault.text().size());
  v1::Finding finding = Error(kValidation, fault.text().substr(0, title_end));
  finding.set_detail(fault.text().substr(std::min(title_end + 1, fault.text().size())));
  if (fault.warning()) finding.set_severity(v1::Finding::WARNING);
  return finding;
}

// For the faults that need no address to be understood.
v1::Finding Plain(std::string_view kind, std::string message, const Fault& fault,
                  std::string_view what_the_thread_did) {
  v1::Finding finding = Error(kind, std::move(message));
  if (fault.has_thread()) {
    finding.set_detail(fmt::format("{} {}", WhoFaulted(fault), what_the_thread_did));
  }
  return finding;
}

v1::Finding Describe(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  const std::string text = ToValidUtf8(fault.text());
  switch (fault.kind()) {
    case Fault::INVALID_ACCESS:
      return InvalidAccess(fault, buffers);
    case Fault::MISALIGNED:
      return Misaligned(fault, buffers);
    case Fault::UNWRITTEN:
      return Unwritten(fault, buffers);
    case Fault::TAINTED:
      return Tainted(fault, buffers);
    case Fault::UNINITIALIZED:
      return Uninitialized(fault, buffers);
    case Fault::LEAK:
      return Leak(fault);
    case Fault::BAD_BARRIER:
      return BadBarrier(fault);
    case Fault::UNKNOWN_REPORT:
      return UnknownReport(fault);
    case Fault::INVALID_USE:
      return InvalidUse(fault);
    case Fault::ASSERT:
      return Plain(kAssert, text.empty() ? "an assertion failed" : "assertion failed: " + text,
                   fault, "failed it");
    case Fault::TRAP:
      return Plain(kTrap, "the kernel stopped at a trap", fault, "reached it");
    case Fault::STACK_OVERFLOW:
      return Plain(kIllegalAddress, "stack overflow", fault, "ran out of stack");
    case Fault::DEADLOCK:
      return Plain(kBarrier, "threads wait for each other for ever", fault, "waits here");
    case Fault::UNSUPPORTED:
      return Error(kUnsupported, "this device cannot run " + text);
    case Fault::NOT_ENABLED:
      return Error(kUnsupported, "gpujob does not enable " + text);
    case Fault::BAD_MODULE:
      return Error(kCompile, "the device refused the code: " + text);
    case Fault::OUT_OF_MEMORY:
      return Error(kOutOfMemory, "the device has no memory left for " + text);
    case Fault::DEVICE_LOST:
      return Error(kDeviceLost, "the device failed: " + text);
    default:
      return Error(kApiError, text);
  }
}

}  // namespace

v1::Finding Explain(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  v1::Finding finding = Describe(fault, buffers);
  finding.set_count(std::clamp<uint64_t>(fault.count(), 1, std::numeric_limits<uint32_t>::max()));
  if (fault.count_is_minimum()) finding.set_count_is_minimum(true);
  if (!fault.tool().empty()) finding.set_tool(fault.tool());
  if (fault.has_location()) *finding.mutable_location() = fault.location();
  *finding.mutable_related() = fault.related();
  if (fault.has_thread()) *finding.add_threads() = fault.thread();
  return finding;
}

}  // namespace gpujob::findings
