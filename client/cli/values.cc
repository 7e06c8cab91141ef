#include "client/cli/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/charconv.h"
#include "common/element_type.h"
#include "common/half.h"

namespace gpujob::cli {
namespace {

constexpr std::string_view kGap = "...";

// An abridged run of values is shown whole up to `most`, and otherwise by `edge` at each end.
struct Abridgement {
  uint64_t most;
  uint64_t edge;

  bool Shows(uint64_t index, uint64_t count) const {
    return count <= most || index < edge || index >= count - edge;
  }
};
constexpr Abridgement kInVector = {32, 6};
constexpr Abridgement kInRow = {8, 3};
constexpr Abridgement kOfRows = {16, 3};

template <typename Float>
std::string FormatFloat(Float value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

template <typename Short>
std::string FormatShortFloat(Short number) {
  const float value = number.ToFloat();
  // Rounding 4096 to "4100" would not make it shorter.
  if (!std::isfinite(value) || (value == std::trunc(value) && std::fabs(value) < 1e6F)) {
    return FormatFloat(value);
  }
  for (int digits = 1;; ++digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    double rounded = 0;
    absl::from_chars(text.data(), text.data() + text.size(), rounded);
    if (Short::From(rounded).bits == number.bits) return FormatFloat(rounded);
  }
}

// "1024 f32", "512x512 f16".
std::string DescribeArray(const v1::Array& array) {
  return fmt::format("{}{} {}", array.shape().empty() ? "1" : "", fmt::join(array.shape(), "x"),
                     TraitsOf(array.type()).suffix);
}

}  // namespace

std::string FormatElement(v1::ElementType type, std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  switch (type) {
    case v1::BOOL:
      return bits == 0 ? "false" : "true";
    case v1::F16:
      return FormatShortFloat(Half{static_cast<uint16_t>(bits)});
    case v1::BF16:
      return FormatShortFloat(BFloat16{static_cast<uint16_t>(bits)});
    case v1::F32:
      return FormatFloat(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case v1::F64:
      return FormatFloat(std::bit_cast<double>(bits));
    default:
      if (TraitsOf(type).number_class == NumberClass::kUnsigned) return fmt::to_string(bits);
      const size_t unused = 64 - (8 * bytes.size());
      return fmt::to_string(static_cast<int64_t>(bits << unused) >> unused);
  }
}

ValuePrinter::ValuePrinter(const v1::Array& array, Layout layout,
                           std::function<void(std::string_view)> write)
    : type_(array.type()),
      description_(DescribeArray(array)),
      layout_(layout),
      write_(std::move(write)) {
  const int rank = array.shape_size();
  if (rank >= 1) columns_ = array.shape(rank - 1);
  if (rank >= 2) rows_per_matrix_ = array.shape(rank - 2);
  for (int axis = 0; axis < rank - 1; ++axis) rows_ *= array.shape(axis);
}

void ValuePrinter::Add(std::string_view bytes) {
  const size_t size = TraitsOf(type_).size;
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(size), ++index_) {
    const uint64_t row = index_ / columns_;
    const uint64_t column = index_ % columns_;
    if (layout_.abridged) {
      Keep(row, column, bytes.substr(0, size));
      continue;
    }
    if (index_ > 0) text += column == 0 ? RowBreak(row) : " ";
    text += FormatElement(type_, bytes.substr(0, size));
  }
  if (!text.empty()) write_(text);
}

void ValuePrinter::Finish() {
  size_t width = 0;
  if (rows_ > 1) {
    for (const KeptRow& kept : kept_) {
      for (const std::string& cell : kept.cells) {
        if (cell != kGap) width = std::max(width, cell.size());
      }
    }
  }
  std::string text;
  for (const KeptRow& kept : kept_) {
    if (kept.row > 0) text += RowBreak(kept.row);
    for (const std::string& cell : kept.cells) {
      text += fmt::format("{:>{}} ", cell, width);
    }
    text.pop_back();
  }
  if (left_out_) text += fmt::format("  ({})", description_);
  if (!text.empty()) write_(text);
}

std::string ValuePrinter::RowBreak(uint64_t row) const {
  return (row % rows_per_matrix_ == 0 ? "\n\n" : "\n") + std::string(layout_.indent, ' ');
}

void ValuePrinter::Keep(uint64_t row, uint64_t column, std::string_view element) {
  const Abridgement& in_row = rows_ == 1 ? kInVector : kInRow;
  if (!kOfRows.Shows(row, rows_)) {
    if (row == kOfRows.edge && column == 0) kept_.push_back({row, {std::string(kGap)}});
    left_out_ = true;
  } else if (!in_row.Shows(column, columns_)) {
    if (column == in_row.edge) kept_.back().cells.emplace_back(kGap);
    left_out_ = true;
  } else {
    if (column == 0) kept_.push_back({row, {}});
    kept_.back().cells.push_back(FormatElement(type_, element));
  }
}

}  // namespace gpujob::cli
