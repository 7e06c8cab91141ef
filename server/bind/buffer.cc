#include "server/bind/buffer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/element_type.h"
#include "common/number.h"
#include "common/status.h"
#include "common/text.h"
#include "server/bind/padding.h"
#include "server/bind/rejection.h"
#include "server/bind/value_text.h"

namespace gpujob::bind {
namespace {

using internal::Parameter;
using internal::PlannedBuffer;

// Buffers are checked in pieces of whole elements, so a larger struct counts as plain numbers.
constexpr uint32_t kLargestStruct = 65536;

// What the kernel's pointer points to.
struct Pointee {
  v1::ElementType element = v1::ELEMENT_TYPE_UNSPECIFIED;
  uint32_t lanes = 1;
  uint32_t struct_size = 0;
  std::string name;  // "float4" for "const float4* __restrict__"
  // As in Parameter.
  google::protobuf::RepeatedPtrField<internal::Field> fields;
  bool padded = false;
};

// "Pair<int*>" for "const Pair<int*>* __restrict__", and "P" for "P (*)[2]".
std::string ElementName(std::string_view pointer) {
  std::string_view name = pointer.substr(0, pointer.rfind('*'));
  if (name.ends_with(" (")) name.remove_suffix(2);
  for (const std::string_view qualifier : {"const ", "volatile "}) {
    if (name.starts_with(qualifier)) name.remove_prefix(qualifier.size());
  }
  return std::string(name);
}

// "[2]" for "P (*)[2]", and nothing for "P*".
std::string_view Extents(std::string_view pointer) {
  const size_t first = pointer.find('[', pointer.rfind('*'));
  return first == std::string_view::npos ? "" : pointer.substr(first);
}

Pointee PointeeOf(const Parameter& parameter) {
  if (parameter.kind() != Parameter::POINTER) return {};
  const std::string name = ElementName(parameter.type());
  if (IsKnown(parameter.element())) {
    return {.element = parameter.element(), .lanes = parameter.lanes(), .name = name};
  }
  const uint32_t size = parameter.pointee_size();
  return {.struct_size = size <= kLargestStruct ? size : 0,
          .name = fmt::format("{}{}", name, Extents(parameter.type())),
          .fields = parameter.fields(),
          .padded = parameter.padded() && size <= kLargestStruct};
}

absl::Status NeedsSuffix(const Pointee& pointee) {
  if (pointee.struct_size > 0) {
    return Reject("{}; give its numbers with their type, like random:{}",
                  pointee.padded ? fmt::format("each {} takes {} bytes here, padding included",
                                               pointee.name, pointee.struct_size)
                                 : fmt::format("{} is a struct of {} bytes", pointee.name,
                                               pointee.struct_size),
                  ExampleShape(pointee.struct_size, pointee.fields));
  }
  return Reject("the kernel does not say what type this points to; add a suffix such as :f32");
}

// For a buffer of structs or vectors. Several records may make up one, or one record hold several.
absl::Status CheckRecords(const PlannedBuffer& buffer) {
  const uint64_t record = buffer.array().record_size();
  if (record % buffer.stride() == 0 || buffer.stride() % record == 0) return absl::OkStatus();
  return Reject(
      "a record of this array has {} bytes, and a {} has {}; give it the same fields and padding "
      "(in NumPy, align=True or itemsize), or give plain bytes if the sizes are meant to differ",
      record, buffer.unit(), buffer.stride());
}

// Sets the size, and the unit in which findings count, from the type and the shape.
absl::StatusOr<PlannedBuffer> Measure(PlannedBuffer buffer, const Pointee& pointee) {
  const std::optional<uint64_t> size = ArrayBytes(buffer.type(), buffer.shape());
  if (!size) return Reject("the buffer has more than 2^64 bytes");
  buffer.set_size(*size);

  const ElementTraits& traits = TraitsOf(buffer.type());
  const bool compound = pointee.lanes > 1 || pointee.struct_size > 0;
  buffer.set_stride(pointee.struct_size > 0 ? pointee.struct_size : traits.size * pointee.lanes);
  buffer.set_of_structs(pointee.struct_size > 0);
  buffer.set_unit(compound ? pointee.name : std::string(traits.c_name));
  *buffer.mutable_fields() = pointee.fields;
  if (compound) GPUJOB_RETURN_IF_ERROR(CheckRecords(buffer));
  if (pointee.padded) GPUJOB_RETURN_IF_ERROR(CheckPaddedRows(buffer));
  if (*size % buffer.stride() != 0) {
    return Reject("{} are not a whole number of {}, which has {} bytes",
                  CountOf(*size / traits.size, traits.c_name), buffer.unit(), buffer.stride());
  }
  return buffer;
}

// A table of numbers for a struct has a row for each. If its rows are of another size, its type is
// most likely NumPy's default and not the fields'.
absl::Status CheckRows(const v1::Array& array, const Pointee& pointee) {
  uint64_t bytes = TraitsOf(array.type()).size;
  if (pointee.struct_size == 0 || array.shape_size() < 2 || bytes == 1) return absl::OkStatus();
  const uint64_t row_bytes = bytes * *array.shape().rbegin();
  for (auto length = array.shape().rbegin(); bytes != pointee.struct_size; bytes *= *length++) {
    if (length != array.shape().rend()) continue;
    return Reject(
        "a row of this {} array has {} bytes, and a {} has {}; save it with the type of "
        "the struct's fields",
        TraitsOf(array.type()).c_name, row_bytes, pointee.name, pointee.struct_size);
  }
  return absl::OkStatus();
}

absl::StatusOr<PlannedBuffer> FromArray(v1::Array array, const Pointee& pointee) {
  const v1::Content& content = array.content();
  const uint64_t bytes = content.has_blob() ? content.blob().size() : content.data().size();
  if (array.type() == v1::ELEMENT_TYPE_UNSPECIFIED) {
    const ElementTraits& traits = TraitsOf(IsKnown(pointee.element) ? pointee.element : v1::U8);
    if (bytes % traits.size != 0) {
      return Reject("{} bytes are not a whole number of {}s", bytes, traits.c_name);
    }
    array.set_type(traits.type);
    array.clear_shape();
    array.add_shape(bytes / traits.size);
  }
  if (!IsKnown(array.type())) return Reject("the array's element type is unknown to this server");
  if (ArrayBytes(array.type(), array.shape()) != bytes) {
    return Reject("an array of {} with the shape ({}) cannot have {} bytes",
                  TraitsOf(array.type()).suffix, fmt::join(array.shape(), ", "), bytes);
  }

  if (!pointee.padded) GPUJOB_RETURN_IF_ERROR(CheckRows(array, pointee));

  PlannedBuffer buffer;
  buffer.set_fill(PlannedBuffer::ARRAY);
  buffer.set_type(IsKnown(pointee.element) ? pointee.element : array.type());
  if (array.type() != buffer.type()) array.clear_record_size();  // Conversion changes their size.
  *buffer.mutable_shape() = array.shape();
  *buffer.mutable_array() = std::move(array);
  return Measure(std::move(buffer), pointee);
}

absl::StatusOr<PlannedBuffer> FromList(const ValueText& text, v1::ElementType type,
                                       const Pointee& pointee) {
  if (!IsKnown(type)) return NeedsSuffix(pointee);
  v1::Array array;
  array.set_type(type);
  array.add_shape(text.literals.size());
  GPUJOB_ASSIGN_OR_RETURN(*array.mutable_content()->mutable_data(), EncodeLiterals(text, type));
  return FromArray(std::move(array), pointee);
}

// Rows within rows, as a job file has them. Adds their numbers, and checks or extends the shape.
absl::Status AddRows(const v1::Value& value, int depth, v1::Array& array) {
  ValueText text;
  if (value.has_text()) {
    GPUJOB_ASSIGN_OR_RETURN(text, ParseValueText(value.text()));
  }
  const auto& rows = value.fields().fields();
  if (!value.has_fields() && text.literals.empty()) {
    return Reject("a buffer's rows hold plain numbers");
  }
  std::string& bytes = *array.mutable_content()->mutable_data();
  const bool is_row = value.has_fields() || text.form == ValueText::Form::kList;
  const uint64_t length = value.has_fields() ? rows.size() : text.literals.size();
  if (is_row && bytes.empty() && depth == array.shape_size()) array.add_shape(length);
  const int rank = depth + (is_row ? 1 : 0);
  if ((value.has_fields() ? rank > array.shape_size() : rank != array.shape_size()) ||
      (is_row && array.shape(depth) != length)) {
    return Reject("its rows differ in length");
  }
  GPUJOB_ASSIGN_OR_RETURN(const std::string numbers, EncodeLiterals(text, array.type()));
  bytes += numbers;
  for (const v1::Argument& row : rows) {
    GPUJOB_RETURN_IF_ERROR(Within(AddRows(row.value(), depth + 1, array), "", row.origin()));
  }
  return absl::OkStatus();
}

bool NamesMembers(const v1::Value& value) {
  return std::ranges::any_of(value.fields().fields(), [](const v1::Argument& part) {
    return !part.name().empty() || NamesMembers(part.value());
  });
}

absl::Status NeedsWhole(const Pointee& pointee) {
  std::string example = IsKnown(pointee.element) ? "zeros:N" : "zeros:N:u32";
  if (pointee.struct_size > 0)
    example = "zeros:" + ExampleShape(pointee.struct_size, pointee.fields);
  const bool is_block = pointee.struct_size == 0 && !pointee.fields.empty();
  return Reject(
      "a {} cannot be given member by member; give it whole, as a .bin file of its bytes, or as "
      "numbers of one type in a .npy file or like {}",
      is_block ? "storage block" : "buffer", example);
}

absl::StatusOr<PlannedBuffer> FromRows(const v1::Value& value, const Pointee& pointee) {
  if (NamesMembers(value)) return NeedsWhole(pointee);
  if (pointee.struct_size > 0) return NeedsSuffix(pointee);
  if (!IsKnown(pointee.element)) {
    return Reject(
        "the kernel does not say what type this points to, and rows take no suffix; give a file, "
        "or one list like list:1,2,3:f32");
  }
  v1::Array array;
  array.set_type(pointee.element);
  GPUJOB_RETURN_IF_ERROR(AddRows(value, 0, array));
  return FromArray(std::move(array), pointee);
}

absl::StatusOr<PlannedBuffer> FromMaker(const ValueText& text, v1::ElementType type,
                                        const Pointee& pointee) {
  PlannedBuffer made;
  made.set_fill(text.fill);
  made.set_scratch(text.scratch);
  made.set_type(type);
  made.mutable_shape()->Assign(text.shape.begin(), text.shape.end());
  if (pointee.lanes > 1) made.add_shape(pointee.lanes);
  if (!IsKnown(type)) {
    const bool needs_no_type = text.fill == PlannedBuffer::ZEROS || text.fill == PlannedBuffer::OUT;
    if (pointee.struct_size == 0 || !needs_no_type) return NeedsSuffix(pointee);
    made.set_type(v1::U8);
    made.add_shape(pointee.struct_size);
  }
  GPUJOB_ASSIGN_OR_RETURN(PlannedBuffer buffer, Measure(std::move(made), pointee));

  if (text.fill == PlannedBuffer::IOTA && buffer.size() > 0) {
    const uint64_t count = buffer.size() / TraitsOf(type).size;
    const Number last = count - 1;
    if (std::array<char, 8> ignored{}; StoreNumbers({&last, 1}, type, ignored.data())) {
      return Reject("iota reaches {}, which does not fit {}", count - 1, TraitsOf(type).c_name);
    }
  }
  return buffer;
}

}  // namespace

bool NeedsBuffer(const v1::Value& value, const Parameter& parameter) {
  if (parameter.kind() == Parameter::POINTER) return true;
  const bool may_be_pointer =
      parameter.size() == sizeof(uint64_t) &&
      (parameter.kind() == Parameter::INTEGER || parameter.kind() == Parameter::BITS);
  if (!may_be_pointer || !value.has_text()) return may_be_pointer;
  const absl::StatusOr<ValueText> text = ParseValueText(value.text());
  return text.ok() && text->form != ValueText::Form::kScalar;
}

absl::StatusOr<PlannedBuffer> PlanBuffer(const v1::Value& value, const Parameter& parameter) {
  const Pointee pointee = PointeeOf(parameter);
  if (value.has_array()) return FromArray(value.array(), pointee);
  if (value.has_fields()) return FromRows(value, pointee);
  if (value.has_buffer()) return Reject("it takes values, not the buffer `{}`", value.buffer());

  GPUJOB_ASSIGN_OR_RETURN(const ValueText text, ParseValueText(value.text()));
  if (text.form == ValueText::Form::kScalar) {
    return Reject(
        "`{}` is not a buffer; give a .npy file, zeros:N, ones:N, iota:N, random:N, out:N or "
        "list:1,2,3",
        value.text());
  }
  GPUJOB_ASSIGN_OR_RETURN(const v1::ElementType type, AgreeOnType(text, pointee.element));
  return text.form == ValueText::Form::kList ? FromList(text, type, pointee)
                                             : FromMaker(text, type, pointee);
}

}  // namespace gpujob::bind
