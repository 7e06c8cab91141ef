#include "server/bind/buffer_table.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "common/digest.h"
#include "common/element_type.h"
#include "common/status.h"
#include "common/text.h"
#include "server/bind/array_notes.h"
#include "server/bind/buffer.h"
#include "server/bind/padding.h"
#include "server/bind/rejection.h"
#include "server/findings/origin.h"
#include "server/limits/fixed.h"

namespace gpujob::bind {

using internal::Parameter;
using internal::PlannedBuffer;

// Users keep results that were computed from these streams, so this never changes.
uint64_t BufferTable::SeedOf(const std::string& name) const {
  return std::stoull(DigestOf(fmt::format("{}:{}", spec_.seed(), name)).substr(0, 16), nullptr, 16);
}

absl::StatusOr<int> BufferTable::Give(const v1::Argument& argument, const Parameter& pointer,
                                      const std::string& name) {
  const v1::Value& value = argument.value();
  return value.has_buffer() ? Share(value.buffer(), pointer)
                            : Make(name, value, argument.origin(), pointer);
}

absl::StatusOr<int> BufferTable::Make(const std::string& name, const v1::Value& value,
                                      const v1::Location& origin, const Parameter& pointer) {
  GPUJOB_ASSIGN_OR_RETURN(PlannedBuffer buffer, PlanBuffer(value, pointer));
  buffer.set_name(name);
  if (!origin.file().empty()) *buffer.mutable_origin() = origin;
  return Add(std::move(buffer));
}

absl::StatusOr<int> BufferTable::Add(PlannedBuffer buffer) {
  const int index = binding_.plan.buffers_size();
  if (std::cmp_equal(index, limits::kBuffers.most)) {
    return Reject("a job has at most {} buffers ({})", limits::kBuffers.most,
                  limits::kBuffers.name);
  }
  if (buffer.fill() == PlannedBuffer::RANDOM) buffer.set_seed(SeedOf(buffer.name()));
  NoteConversion(buffer);
  binding_.AddBytes(buffer.size());
  *binding_.plan.add_buffers() = std::move(buffer);
  return index;
}

void BufferTable::NoteConversion(const PlannedBuffer& buffer) {
  const std::string& name = buffer.name();
  const auto prints = [&](const v1::OutputRequest& one) {
    return one.print() && one.name() == name;
  };
  for (std::string& note : NotesOnArray(buffer)) binding_.notes.push_back(std::move(note));
  if (buffer.of_structs() && buffer.type() == v1::U8 &&
      std::ranges::any_of(spec_.outputs(), prints)) {
    const std::string example = ExampleShape(buffer.stride(), buffer.fields());
    binding_.notes.push_back(fmt::format(
        "`{}` holds structs, so it comes back as bytes{}", name,
        example.ends_with(":u8") ? "" : "; for numbers, give it like zeros:" + example));
  }
}

// The first parameter to take a named buffer gives it its type.
absl::StatusOr<int> BufferTable::Share(const std::string& name, const Parameter& pointer) {
  const auto& buffers = spec_.kernels().buffers();
  const auto buffer = std::ranges::find(buffers, name, &v1::Buffer::name);
  if (buffer == buffers.end()) return Reject("the job has no buffer named `{}`", name);
  if (const auto known = named_.find(name); known != named_.end()) {
    const v1::ElementType type = binding_.plan.buffers(known->second).type();
    if (!IsKnown(pointer.element()) || pointer.element() == type) return known->second;
    return Reject("the buffer `{}` holds {}, but this is a {}", name, TraitsOf(type).c_name,
                  pointer.type());
  }
  const absl::StatusOr<int> made = Make(name, buffer->value(), buffer->origin(), pointer);
  if (!made.ok()) return Within(made.status(), fmt::format("buffer `{}`", name), buffer->origin());
  return named_[name] = *made;
}

absl::StatusOr<int> BufferTable::Find(const std::string& name, std::string_view purpose) const {
  if (const auto named = named_.find(name); named != named_.end()) return named->second;
  const auto& declared = spec_.kernels().buffers();
  if (const auto unused = std::ranges::find(declared, name, &v1::Buffer::name);
      unused != declared.end()) {
    return Within(
        Reject("no launch takes the buffer `{}`, so there is nothing to {}", name, purpose), "",
        unused->origin());
  }
  if (const auto found = by_parameter_.find(name); found != by_parameter_.end()) {
    if (found->second.size() == 1) return *found->second.begin();
    return Reject("`{}` is a different buffer in each launch; name the one to {}", name, purpose);
  }
  std::vector<std::string> names;
  for (const PlannedBuffer& buffer : binding_.plan.buffers()) names.push_back(buffer.name());
  if (names.empty()) {
    return Reject("there is no buffer `{}` to {}; the kernel takes none", name, purpose);
  }
  const std::optional<std::string> nearest = NearestWord(name, names);
  return Reject("there is no buffer `{}` to {}; the buffers are `{}`{}", name, purpose,
                fmt::join(names, "`, `"),
                nearest ? fmt::format("; did you mean `{}`?", *nearest) : "");
}

void BufferTable::NoteUnused() {
  for (const v1::Buffer& buffer : spec_.kernels().buffers()) {
    if (named_.contains(buffer.name())) continue;
    binding_.notes.push_back(fmt::format("{}no launch takes the buffer `{}`",
                                         findings::OriginPrefix(buffer.origin()), buffer.name()));
  }
}

}  // namespace gpujob::bind
