#include "server/expand/point.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "server/expand/value_form.h"

namespace gpujob::expand {
namespace {

// "1e6" and "1<<20" are spelt out, since to the compiler the first is a double.
std::string Spelling(const std::string& value) {
  Scope nothing;
  const absl::StatusOr<uint64_t> count = EvaluateCount(value, nothing);
  const bool meant_as_float = IsLiteral(value) && value.find('.') != std::string::npos &&
                              value.find_first_of("eE") == std::string::npos;
  return count.ok() && !meant_as_float ? std::to_string(*count) : value;
}

// Returns whether the text had the name, as a whole word.
bool ReplaceWord(const std::string& name, const std::string& value, std::string& text) {
  std::string replaced;
  bool found = false;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::max(start + 1, std::find_if_not(start, text.end(), IsNameCharacter));
    const bool is_name = std::string_view(start, end) == name;
    replaced += is_name ? value : std::string(start, end);
    found = found || is_name;
    start = end;
  }
  text = replaced;
  return found;
}

// Returns whether it found a place other than a macro's. An argument that is worked out from the
// axis, as in `n=2*n`, stays.
bool Substitute(const std::string& name, const std::string& value, v1::Kernels& kernels) {
  bool placed = false;
  const auto replace = [&](auto& named) {
    if (named.name() != name || named.value().has_buffer()) return;
    placed = true;
    std::string text = named.value().text();
    if (!ReplaceWord(name, value, text)) named.mutable_value()->set_text(value);
  };
  std::ranges::for_each(*kernels.mutable_buffers(), replace);
  for (v1::Launch& launch : *kernels.mutable_launches()) {
    if (ReplaceWord(name, value, *launch.mutable_kernel())) placed = true;
    std::ranges::for_each(*launch.mutable_arguments(), replace);
  }
  return placed;
}

}  // namespace

uint64_t CountPoints(const v1::Sweep& sweep) {
  uint64_t count = 1;
  for (const v1::Sweep::Axis& axis : sweep.axes()) {
    if (__builtin_mul_overflow(count, axis.values_size(), &count)) {
      return std::numeric_limits<uint64_t>::max();
    }
  }
  return count;
}

Point PointAt(const v1::Sweep& sweep, uint64_t index) {
  Point point(sweep.axes_size());
  for (int i = sweep.axes_size() - 1; i >= 0; --i) {
    const auto& values = sweep.axes(i).values();
    point[i] = values[static_cast<int>(index % values.size())];
    index /= values.size();
  }
  return point;
}

std::string NameOfPoint(const v1::Sweep& sweep, const Point& point) {
  std::vector<std::string> pairs;
  pairs.reserve(point.size());
  for (int i = 0; const std::string& value : point)
    pairs.push_back(sweep.axes(i++).name() + '=' + value);
  return fmt::format("{}", fmt::join(pairs, " "));
}

bool IsNamedIn(const std::string& name, const v1::JobSpec& spec) {
  const auto has_it = [&](std::string text) { return ReplaceWord(name, "", text); };
  const auto in_define = [&](const std::string& define) {
    return has_it(define.substr(MacroOf(define).size()));
  };
  const auto in_launch = [&](const v1::Launch& launch) {
    return has_it(launch.kernel()) ||
           std::ranges::count(launch.arguments(), name, &v1::Argument::name) > 0;
  };
  const auto in_kernels = [&](const v1::Kernels& kernels) {
    return std::ranges::any_of(kernels.build().defines(), in_define) ||
           std::ranges::any_of(kernels.build().flags(), has_it) ||
           std::ranges::any_of(kernels.launches(), in_launch) ||
           std::ranges::count(kernels.buffers(), name, &v1::Buffer::name) > 0;
  };
  const auto in_axis = [&](const v1::Sweep::Axis& axis) {
    const auto names_it = [&](const std::string& value) {
      return value.find(name) != std::string::npos && has_it(value);
    };
    return std::ranges::any_of(axis.values(), names_it);
  };
  return in_kernels(spec.kernels()) || in_kernels(spec.against().kernels()) ||
         std::ranges::any_of(spec.sweep().axes(), in_axis);
}

std::vector<std::string> ApplyPoint(const Point& point, v1::JobSpec& spec, Scope& scope) {
  std::vector<std::string> macros;
  for (int i = 0; const std::string& typed : point) {
    const std::string& name = spec.sweep().axes(i++).name();
    const std::string value = Spelling(typed);
    if (spec.against().has_kernels())
      Substitute(name, value, *spec.mutable_against()->mutable_kernels());
    const bool placed = Substitute(name, value, *spec.mutable_kernels());

    auto& defines = *spec.mutable_kernels()->mutable_build()->mutable_defines();
    const auto earlier = std::ranges::remove(defines, name, MacroOf);
    const bool was_macro = !earlier.empty();
    defines.erase(earlier.begin(), earlier.end());
    if (placed) scope.Define(name, value);
    if (placed && !was_macro) continue;
    defines.Add(fmt::format("{}={}", name, value));
    if (!placed) macros.push_back(name);
  }
  spec.clear_sweep();
  return macros;
}

}  // namespace gpujob::expand
