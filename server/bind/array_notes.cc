#include "server/bind/array_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ranges>

#include "common/element_type.h"
#include "common/text.h"

namespace gpujob::bind {
namespace {

using internal::PlannedBuffer;

// Whether its rows look like vectors or structs of another length than `numbers`. Long rows are a
// matrix's, which kernels do read several numbers at a time.
bool HasOtherRows(const v1::Array& array, uint64_t numbers) {
  if (array.shape_size() < 2) return false;
  const uint64_t row = *array.shape().rbegin();
  if (row < 2 || row >= 2 * numbers) return false;
  uint64_t inner = 1;
  for (const uint64_t length : std::views::reverse(array.shape())) {
    inner *= length;
    if (inner == numbers) return false;
  }
  return true;
}

// Whether it was saved as records of another size than the kernel's structs or vectors.
bool HasOtherRecords(const PlannedBuffer& buffer) {
  const uint64_t record = buffer.array().record_size();
  const bool compound = buffer.of_structs() || buffer.stride() > TraitsOf(buffer.type()).size;
  return compound && record != 0 && record != buffer.stride();
}

// Whether the numbers for a buffer of structs may well be of another type than the fields. Only a
// shader tells those; otherwise floats are taken on trust, as are bytes and flat arrays.
bool MayMissFields(const PlannedBuffer& buffer) {
  const ElementTraits& given = TraitsOf(buffer.type());
  if (given.size == 8) return true;  // NumPy's defaults.
  if (given.size == 1 || buffer.array().shape_size() < 2) return false;
  if (buffer.fields().empty()) return given.type != v1::F32;
  return std::ranges::none_of(buffer.fields(), [&](const internal::Field& field) {
    const ElementTraits& own = TraitsOf(field.type());
    return own.size == given.size &&
           (own.number_class == NumberClass::kFloat) == (given.number_class == NumberClass::kFloat);
  });
}

}  // namespace

std::vector<std::string> NotesOnArray(const PlannedBuffer& buffer) {
  if (!buffer.has_array()) return {};
  const v1::Array& array = buffer.array();
  const ElementTraits& traits = TraitsOf(buffer.type());
  const auto taken = [&] { return CountOf(buffer.size() / buffer.stride(), buffer.unit()); };
  std::vector<std::string> notes;
  if (buffer.of_structs() && MayMissFields(buffer)) {
    notes.push_back(fmt::format(
        "`{}` holds {}, and is taken byte for byte as {}; a struct's fields are not converted",
        buffer.name(), traits.size == 8 ? "8-byte numbers" : fmt::format("{}s", traits.c_name),
        taken()));
  }
  if (const uint64_t numbers = buffer.stride() / traits.size; HasOtherRows(array, numbers)) {
    notes.push_back(fmt::format(
        "`{}` has rows of {} numbers, and a {} has {}, so it is taken as {}, across the "
        "rows; for one in each row, give it rows of {}",
        buffer.name(), *array.shape().rbegin(), buffer.unit(), numbers, taken(), numbers));
  }
  if (HasOtherRecords(buffer)) {
    notes.push_back(fmt::format(
        "`{}` has records of {} bytes, and a {} has {}, so it is taken byte for byte as {}",
        buffer.name(), array.record_size(), buffer.unit(), buffer.stride(), taken()));
  }
  if (array.type() != buffer.type()) {
    notes.push_back(fmt::format("`{}` is converted from {} to {}", buffer.name(),
                                TraitsOf(array.type()).c_name, traits.c_name));
  }
  return notes;
}

}  // namespace gpujob::bind
