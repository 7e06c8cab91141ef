#include "server/findings/memory_faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "common/job_words.h"
#include "common/text.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob::findings {
namespace {

using internal::Fault;

// An access is blamed on a buffer that it missed by no more than this, or than the buffer's size.
constexpr uint64_t kNearMiss = uint64_t{16} << 20;
constexpr uint64_t kNullPage = 4096;

std::string WhoAccessed(const Fault& fault) {
  return WhoFaulted(fault) + (fault.access().write() ? " wrote" : " read");
}

std::string_view AccessNoun(const Fault& fault) {
  return fault.access().write() ? "write" : "read";
}

const PlacedBuffer* NearestBuffer(const Fault::Access& access,
                                  std::span<const PlacedBuffer> buffers) {
  if (access.space() != Fault::Access::GLOBAL || access.has_region()) return nullptr;
  const PlacedBuffer* nearest = nullptr;
  uint64_t least = std::numeric_limits<uint64_t>::max();
  for (const PlacedBuffer& buffer : buffers) {
    if (access.has_base() && access.base() == buffer.address) return &buffer;
    const uint64_t address = access.address();
    const uint64_t end = buffer.address + buffer.size;
    const uint64_t miss =
        address < buffer.address ? buffer.address - address : std::max(address, end) - end;
    if (miss < least && miss <= std::max(kNearMiss, buffer.size)) {
      nearest = &buffer;
      least = miss;
    }
  }
  return nearest;
}

v1::Element ElementAt(uint64_t address, const PlacedBuffer& buffer) {
  const auto offset = static_cast<int64_t>(address - buffer.address);
  const int64_t stride = buffer.stride;
  v1::Element element;
  element.set_argument(buffer.name);
  element.set_index((offset < 0 ? offset - stride + 1 : offset) / stride);
  element.set_length(buffer.size / buffer.stride);
  return element;
}

std::string FormatElement(const v1::Element& element) {
  return fmt::format("{}[{}]", element.argument(), element.index());
}

v1::Finding BufferOverrun(const Fault& fault, const PlacedBuffer& buffer) {
  const Fault::Access& access = fault.access();
  const bool before = access.address() < buffer.address;
  // A wide access can begin inside the buffer; what is wrong is the part that is outside.
  const v1::Element element = ElementAt(
      before ? access.address() : std::max(access.address(), buffer.address + buffer.size), buffer);

  v1::Finding finding =
      Error(kOutOfBounds, fmt::format("{} {} of `{}`", AccessNoun(fault),
                                      before ? "before the start" : "past the end", buffer.name));
  finding.set_detail(fmt::format("{} {}; `{}` has {}", WhoAccessed(fault), FormatElement(element),
                                 buffer.name, CountOf(element.length(), buffer.unit)));
  if (element.length() == 0) {
    finding.set_hint(fmt::format("`{}` is empty, so no index is valid", buffer.name));
  } else {
    finding.set_hint(
        fmt::format("the {} valid index is {}; check the bound that guards this access",
                    before ? "first" : "last", before ? 0 : element.length() - 1));
  }
  *finding.mutable_element() = element;
  return finding;
}

v1::Finding RegionOverrun(const Fault& fault) {
  const Fault::Access::Region& region = fault.access().region();
  const auto offset = static_cast<int64_t>(fault.access().address() - region.address());
  v1::Finding finding =
      Error(kOutOfBounds, fmt::format("{} outside {}", AccessNoun(fault), region.name()));
  if (!region.has_size()) {
    finding.set_detail(fmt::format("{} {} at {:#x}", WhoAccessed(fault),
                                   CountOf(fault.access().size(), "byte"),
                                   fault.access().address()));
    return finding;
  }
  finding.set_detail(fmt::format("{} {} at offset {}; it has {}", WhoAccessed(fault),
                                 CountOf(fault.access().size(), "byte"), offset,
                                 CountOf(region.size(), "byte")));
  return finding;
}

v1::Finding UseAfterFree(const Fault& fault) {
  const Fault::Access& access = fault.access();
  v1::Finding finding =
      Error(kOutOfBounds,
            fmt::format("{} {}", access.write() ? "write to" : "read of", access.region().name()));
  finding.set_detail(
      fmt::format("{} {} at offset {} of it", WhoAccessed(fault), CountOf(access.size(), "byte"),
                  static_cast<int64_t>(access.address() - access.region().address())));
  finding.set_hint("free it only after its last use");
  return finding;
}

v1::Finding HostAccess(const Fault& fault) {
  v1::Finding finding = Error(
      kIllegalAddress, fmt::format("{} through a pointer to the host's memory", AccessNoun(fault)));
  finding.set_detail(fmt::format("{} {} at {:#x}", WhoAccessed(fault),
                                 CountOf(fault.access().size(), "byte"), fault.access().address()));
  finding.set_hint("give the kernel memory from cudaMalloc or cudaMallocManaged");
  return finding;
}

}  // namespace

std::optional<v1::Element> ElementOf(const Fault::Access& access,
                                     std::span<const PlacedBuffer> buffers) {
  const PlacedBuffer* buffer = NearestBuffer(access, buffers);
  return buffer == nullptr ? std::nullopt : std::optional(ElementAt(access.address(), *buffer));
}

std::string WhoFaulted(const Fault& fault) {
  return fault.has_thread() ? NameThread(fault.thread()) : "a thread";
}

v1::Finding InvalidAccess(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  if (!fault.has_access()) {
    v1::Finding finding = Error(kIllegalAddress, "the kernel used an illegal address");
    finding.set_detail(fault.text());
    return finding;
  }
  const Fault::Access& access = fault.access();
  if (fault.text() == "host") return HostAccess(fault);
  if (access.region().name().starts_with("a freed ")) return UseAfterFree(fault);
  if (access.has_region()) return RegionOverrun(fault);
  if (const PlacedBuffer* buffer = NearestBuffer(access, buffers)) {
    return BufferOverrun(fault, *buffer);
  }
  const bool null = access.address() < kNullPage;
  v1::Finding finding = Error(
      kIllegalAddress, fmt::format("{} {}", AccessNoun(fault),
                                   null ? "through a null pointer" : "at an illegal address"));
  finding.set_detail(fmt::format("{} {} at {:#x}, far from every buffer", WhoAccessed(fault),
                                 CountOf(access.size(), "byte"), access.address()));
  return finding;
}

v1::Finding Misaligned(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  if (!fault.has_access()) {
    v1::Finding finding = Error(kMisaligned, "the kernel used a misaligned address");
    finding.set_detail(fault.text());
    return finding;
  }
  const Fault::Access& access = fault.access();
  v1::Finding finding = Error(kMisaligned, fmt::format("misaligned {}", AccessNoun(fault)));
  std::string place = fmt::format("{:#x}", access.address());
  if (const PlacedBuffer* buffer = NearestBuffer(access, buffers)) {
    *finding.mutable_element() = ElementAt(access.address(), *buffer);
    place = fmt::format("{}, at byte {} of `{}`", FormatElement(finding.element()),
                        static_cast<int64_t>(access.address() - buffer->address), buffer->name);
  }
  finding.set_detail(
      fmt::format("{} {} at {}", WhoAccessed(fault), CountOf(access.size(), "byte"), place));
  return finding;
}

v1::Finding Unwritten(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  const PlacedBuffer* buffer = NearestBuffer(fault.access(), buffers);
  if (buffer == nullptr) return Error(kUnwrittenOutput, "an output was not written");
  const v1::Element first = ElementAt(fault.access().address(), *buffer);
  const bool all = fault.count() == first.length() && fault.text().empty();
  v1::Finding finding = Error(kUnwrittenOutput, fmt::format("{}`{}` was never written",
                                                            all ? "" : "part of ", buffer->name));
  finding.set_detail(fmt::format("no thread wrote {} of its {}{}{}; the first is {}", fault.count(),
                                 CountOf(first.length(), buffer->unit),
                                 fault.text().empty() ? "" : " ", fault.text(),
                                 FormatElement(first)));
  *finding.mutable_element() = first;
  return finding;
}

// A kernel whose results vary from run to run could look the same, so it is no error.
v1::Finding Tainted(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  v1::Finding finding = Error(kUninitialized, "an output depends on uninitialised memory");
  finding.set_severity(v1::Finding::WARNING);
  if (const PlacedBuffer* buffer = NearestBuffer(fault.access(), buffers)) {
    *finding.mutable_element() = ElementAt(fault.access().address(), *buffer);
    finding.set_message(fmt::format("`{}` depends on uninitialised memory", buffer->name));
    finding.set_detail(fmt::format("{} changed when the out: buffers began with other contents",
                                   FormatElement(finding.element())));
  }
  return finding;
}

v1::Finding Uninitialized(const Fault& fault, std::span<const PlacedBuffer> buffers) {
  // A struct's padding, or a buffer with room to spare, looks the same.
  if (fault.text() == "host") {
    v1::Finding copy = Error(kUninitialized, "a copy reads device memory that nothing has written");
    copy.set_severity(v1::Finding::WARNING);
    return copy;
  }
  v1::Finding finding = Error(kUninitialized, "read of memory that nothing has written");
  std::string place = fmt::format("{:#x}", fault.access().address());
  const PlacedBuffer* buffer = NearestBuffer(fault.access(), buffers);
  if (buffer != nullptr && fault.access().address() - buffer->address < buffer->size) {
    *finding.mutable_element() = ElementAt(fault.access().address(), *buffer);
    finding.set_message(fmt::format("read of `{}` before it is written", buffer->name));
    place = FormatElement(finding.element());
  } else if (fault.access().has_region()) {
    const Fault::Access::Region& region = fault.access().region();
    place =
        fmt::format("byte {} of {}", fault.access().address() - region.address(), region.name());
    if (fault.access().space() == Fault::Access::SHARED) {
      finding.set_hint(
          "shared memory starts with no values; write it, and call __syncthreads(), first");
    } else if (region.name().ends_with("malloc")) {
      finding.set_hint("malloc does not clear memory; fill the block first");
    }
  } else if (!buffers.empty()) {
    finding.set_hint("check that the index is in bounds, and that a block from malloc is filled");
  }
  finding.set_detail(fmt::format("{} read {}", WhoFaulted(fault), place));
  return finding;
}

v1::Finding Leak(const Fault& fault) {
  v1::Finding finding =
      Error(kLeak, fault.text() == "host" ? "device memory that is allocated here is never freed"
                                          : "memory from malloc is never freed");
  finding.set_detail("the first such block has " + CountOf(fault.access().size(), "byte"));
  return finding;
}

}  // namespace gpujob::findings
