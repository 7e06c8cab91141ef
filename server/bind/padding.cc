#include "server/bind/padding.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/element_type.h"
#include "server/bind/rejection.h"

namespace gpujob::bind {

using internal::Parameter;

std::string ExampleShape(uint32_t struct_size,
                         const google::protobuf::RepeatedPtrField<internal::Field>& fields) {
  const v1::ElementType likely = struct_size % sizeof(float) == 0 ? v1::F32 : v1::U16;
  const ElementTraits& first = TraitsOf(fields.empty() ? likely : fields[0].type());
  const ElementTraits& traits = struct_size % first.size == 0 ? first : TraitsOf(v1::U8);
  return fmt::format("4x{}:{}", struct_size / traits.size, traits.suffix);
}

absl::Status CheckPaddedRows(const internal::PlannedBuffer& buffer) {
  const ElementTraits& traits = TraitsOf(buffer.type());
  if (traits.size == 1 && buffer.shape_size() == 1) return absl::OkStatus();  // A file's raw bytes.
  uint64_t row_bytes = traits.size;
  for (int axis = buffer.shape_size() - 1; axis > 0; --axis) {
    row_bytes *= buffer.shape(axis);
    if (row_bytes == buffer.stride()) return absl::OkStatus();
  }
  return Reject(
      "each {} takes {} bytes here, padding included, and the shape ({}) of {} has no rows of that "
      "size; give a row for each, like {}",
      buffer.unit(), buffer.stride(), fmt::join(buffer.shape(), ", "), traits.suffix,
      "random:" + ExampleShape(buffer.stride(), buffer.fields()));
}

std::optional<Parameter> WithoutPadding(const Parameter& type) {
  Parameter packed = type;
  if (type.kind() == Parameter::SCALAR) {
    packed.set_size(TraitsOf(type.element()).size * type.lanes());
    return packed;
  }
  if (type.kind() != Parameter::ARRAY) return std::nullopt;
  std::optional<Parameter> element = WithoutPadding(type.parts(0));
  if (!element) return std::nullopt;
  packed.set_size(type.size() / type.parts(0).size() * element->size());
  *packed.mutable_parts(0) = *std::move(element);
  return packed;
}

std::string WithPadding(std::string_view packed, const Parameter& type) {
  std::string bytes;
  if (type.kind() == Parameter::ARRAY) {
    const size_t step = packed.size() / std::max(1U, type.size() / type.parts(0).size());
    for (size_t at = 0; at < packed.size(); at += step)
      bytes += WithPadding(packed.substr(at, step), type.parts(0));
  } else {
    bytes = packed;
  }
  bytes.resize(type.size());
  return bytes;
}

}  // namespace gpujob::bind
