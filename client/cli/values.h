#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gpujob/v1/content.pb.h"

namespace gpujob::cli {

// The shortest text that reads back as the same value: "100", "0.1", "1e-07", "true".
// `bytes` is one little-endian element of a known type.
std::string FormatElement(v1::ElementType type, std::string_view bytes);

// Turns an array into text as its bytes arrive: values apart by spaces, a line for each row of a
// matrix, and an empty line between matrices. There is no line end after the last row.
class ValuePrinter {
 public:
  struct Layout {
    // For a person: only the edges of a large array, in columns.
    bool abridged = false;
    // Spaces before each row but the first.
    size_t indent = 0;
  };

  // `array` has a known type.
  ValuePrinter(const v1::Array& array, Layout layout, std::function<void(std::string_view)> write);

  // Takes whole elements.
  void Add(std::string_view bytes);
  void Finish();

 private:
  std::string RowBreak(uint64_t row) const;
  void Keep(uint64_t row, uint64_t column, std::string_view element);

  v1::ElementType type_;
  std::string description_;
  Layout layout_;
  std::function<void(std::string_view)> write_;
  uint64_t columns_ = 1;
  uint64_t rows_ = 1;
  uint64_t rows_per_matrix_ = 1;
  uint64_t index_ = 0;

  struct KeptRow {
    uint64_t row;
    std::vector<std::string> cells;
  };
  std::vector<KeptRow> kept_;
  bool left_out_ = false;
};

}  // namespace gpujob::cli
