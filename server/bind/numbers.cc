#include "server/bind/numbers.h"

#include <utility>

#include "common/element_type.h"
#include "common/status.h"
#include "common/text.h"
#include "server/bind/buffer.h"
#include "server/bind/rejection.h"
#include "server/bind/value_text.h"

namespace gpujob::bind {
namespace {

using internal::Parameter;
using internal::PlannedBuffer;

// Beneath arrays, and structs such as std::array that only wrap one.
const Parameter& Innermost(const Parameter& type) {
  const bool wraps = type.parts_size() == 1 &&
                     (type.kind() == Parameter::ARRAY || type.parts(0).size() == type.size());
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): types live in their module.
  return wraps ? Innermost(type.parts(0)) : type;
}

// Sizes such as that of "iota:4" count an array's elements, as they do for a pointer to them.
Parameter PointerInto(const Parameter& type) {
  const Parameter& element = Innermost(type);
  Parameter pointer;
  pointer.set_kind(Parameter::POINTER);
  pointer.set_type(element.type() + "*");
  if (const std::optional<v1::ElementType> uniform = UniformType(type)) {
    pointer.set_element(*uniform);
    pointer.set_lanes(element.size() == type.size() ? 1 : element.size() / TraitsOf(*uniform).size);
  } else if (type.kind() != Parameter::BITS) {
    pointer.set_pointee_size(element.size());
  }
  return pointer;
}

// Whether it is a buffer of numbers that are not all zero bytes, and has no suffix.
bool LacksType(const v1::Value& value) {
  if (!value.has_text()) return false;
  const absl::StatusOr<ValueText> text = ParseValueText(value.text());
  return text.ok() && !text->type && text->form != ValueText::Form::kScalar &&
         text->fill != PlannedBuffer::ZEROS && text->fill != PlannedBuffer::OUT;
}

absl::Status GiveByParts(const Parameter& type) {
  return Reject("{} is not all numbers of one type; give its parts one by one", type.type());
}

}  // namespace

std::optional<v1::ElementType> UniformType(const Parameter& type) {
  if (type.kind() == Parameter::SCALAR) {
    if (TraitsOf(type.element()).size * type.lanes() != type.size()) return std::nullopt;
    return type.element();
  }
  if (type.kind() == Parameter::ARRAY) return UniformType(type.parts(0));
  if (type.kind() != Parameter::STRUCT || type.parts().empty()) return std::nullopt;
  std::optional<v1::ElementType> uniform;
  uint64_t bytes = 0;
  for (const Parameter& field : type.parts()) {
    const std::optional<v1::ElementType> own = UniformType(field);
    if (!own || own != uniform.value_or(*own)) return std::nullopt;
    uniform = own;
    bytes += field.size();
  }
  return bytes == type.size() ? uniform : std::nullopt;
}

PlannedBuffer BufferLike(const Parameter& type) {
  const ElementTraits& traits = TraitsOf(UniformType(type).value_or(v1::U8));
  PlannedBuffer buffer;
  buffer.set_type(traits.type);
  buffer.set_size(type.size());
  buffer.set_stride(traits.size);
  buffer.set_unit(std::string(traits.c_name));
  const Parameter* rest = &type;
  for (; rest->kind() == Parameter::ARRAY; rest = &rest->parts(0)) {
    buffer.add_shape(rest->size() / rest->parts(0).size());
  }
  if (rest->size() != traits.size) buffer.add_shape(rest->size() / traits.size);
  return buffer;
}

absl::StatusOr<PlannedBuffer> PlanWhole(const v1::Value& value, const Parameter& type) {
  const bool uniform = UniformType(type).has_value();
  const bool mixed = !uniform && type.kind() != Parameter::BITS;
  // PlanBuffer would ask for a type, and none suits all the parts.
  if (mixed && LacksType(value)) return GiveByParts(type);
  GPUJOB_ASSIGN_OR_RETURN(PlannedBuffer given, PlanBuffer(value, PointerInto(type)));
  if (given.fill() == PlannedBuffer::OUT) return Reject("it needs values, and out: gives none");
  if (mixed && given.type() != v1::U8) return GiveByParts(type);
  if (given.size() != type.size()) {
    const uint32_t size = uniform ? TraitsOf(given.type()).size : 1;
    return Reject("{} {}, but the value has {}",
                  type.kind() == Parameter::BITS ? "it has" : type.type() + " holds",
                  CountOf(type.size() / size, uniform ? "number" : "byte"), given.size() / size);
  }
  if (uniform) *given.mutable_shape() = BufferLike(type).shape();
  return given;
}

}  // namespace gpujob::bind
