#include "server/expand/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/status.h"
#include "common/text.h"
#include "server/expand/value_form.h"

namespace gpujob::expand {
namespace {

constexpr size_t kLongestChain = 16;

template <typename... Arguments>
absl::Status Misnamed(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace

void Scope::Define(std::string_view name, const v1::Value& value) {
  if (name.empty()) return;
  by_name_.emplace(name, &definitions_.emplace_back(Definition{std::string(name), &value, this}));
}

void Scope::Define(std::string_view name, std::string_view text) {
  texts_.emplace_back().set_text(std::string(text));
  Define(name, texts_.back());
}

void Scope::Adopt(const Scope& inner) {
  by_name_.insert(inner.by_name_.begin(), inner.by_name_.end());
}

bool Scope::Has(std::string_view name) const {
  return by_name_.contains(name) || (outer_ != nullptr && outer_->Has(name));
}

bool Scope::WasUsed(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second->meaning.has_value();
}

absl::StatusOr<Number> Scope::NumberOf(std::string_view name) {
  GPUJOB_ASSIGN_OR_RETURN(const Meaning meaning, MeaningOf(name));
  if (const auto* number = std::get_if<Number>(&meaning)) return *number;
  return Misnamed("`{0}` is a buffer; size({0}) counts its elements", name);
}

absl::StatusOr<Shape> Scope::ShapeOf(std::string_view name) {
  GPUJOB_ASSIGN_OR_RETURN(const Meaning meaning, MeaningOf(name));
  if (const auto* shape = std::get_if<Shape>(&meaning)) return *shape;
  return Misnamed("`{}` is a number, and has no size", name);
}

absl::StatusOr<Scope::Meaning> Scope::MeaningOf(std::string_view name) {
  std::vector<const Definition*>& chain = pending();
  for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->by_name_.find(name);
    if (found == scope->by_name_.end() || std::ranges::count(chain, found->second) > 0) continue;
    Definition& definition = *found->second;
    if (definition.meaning) return *definition.meaning;
    if (chain.size() == kLongestChain) {
      return Misnamed("`{}` is worked out through more than {} other names", chain.front()->name,
                      kLongestChain);
    }
    chain.push_back(&definition);
    absl::StatusOr<Meaning> meaning = definition.home->WorkOut(definition);
    chain.pop_back();
    if (meaning.ok()) definition.meaning = *meaning;
    return meaning;
  }
  if (!Has(name)) return Undefined(name);
  const auto other = std::ranges::find_if(chain.rbegin(), chain.rend(),
                                          [&](const Definition* one) { return one->name != name; });
  if (other == chain.rend()) return Misnamed("`{}` is worked out from itself", name);
  return Misnamed(
      "`{0}` and `{1}` are each worked out from the other; give one of them, as "
      "{0}=VALUE or {1}=VALUE",
      name, (*other)->name);
}

absl::StatusOr<Scope::Meaning> Scope::WorkOut(const Definition& definition) {
  const v1::Value& value = *definition.value;
  if (value.has_buffer()) return MeaningOf(value.buffer());
  if (value.has_fields()) {
    // Rows within rows.
    Shape shape;
    for (const v1::Value* row = &value; row != nullptr;) {
      const auto& parts = row->fields().fields();
      const ValueForm form = ValueForm::Of(row->text());
      if (row->has_fields()) shape.push_back(parts.size());
      if (form.maker == "list") shape.push_back(std::ranges::count(form.body, ',') + 1);
      row = parts.empty() ? nullptr : &parts[0].value();
    }
    return shape;
  }
  if (value.has_array()) {
    if (value.array().type() != v1::ELEMENT_TYPE_UNSPECIFIED) {
      return Shape(value.array().shape().begin(), value.array().shape().end());
    }
    return Misnamed("`{}` is raw bytes, so its size is not known; add a suffix such as :f32",
                    definition.name);
  }
  const ValueForm form = ValueForm::Of(value.text());
  if (form.has_shape()) return EvaluateShape(form.body, *this);
  if (form.maker == "list")
    return Shape{static_cast<uint64_t>(std::ranges::count(form.body, ',')) + 1};
  return Evaluate(form.body, *this);
}

absl::Status Scope::Undefined(std::string_view name) const {
  constexpr size_t kMostCandidates = 100;
  std::vector<std::string> known;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    for (const auto& [other, definition] : scope->by_name_) {
      if (known.size() == kMostCandidates) break;
      known.push_back(other);
    }
  }
  const std::optional<std::string> nearest = NearestWord(name, known);
  return Misnamed("`{}` is neither an argument, nor a macro given with -D, nor swept{}", name,
                  nearest ? fmt::format("; did you mean `{}`?", *nearest) : "");
}

}  // namespace gpujob::expand
