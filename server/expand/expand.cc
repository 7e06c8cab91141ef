#include "server/expand/expand.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <ranges>
#include <string_view>
#include <utility>

#include "common/status.h"
#include "common/text.h"
#include "server/expand/scope.h"
#include "server/expand/value_form.h"

namespace gpujob::expand {
namespace {

using Sizes = google::protobuf::RepeatedPtrField<std::string>;

bool ValueHasFormula(const v1::Value& value) {
  return (value.has_text() && ValueForm::Of(value.text()).has_formula()) ||
         std::ranges::any_of(value.fields().fields(), ValueHasFormula, &v1::Argument::value);
}

bool AnyHasFormula(const auto& named) {
  return std::ranges::any_of(named, [](const auto& one) { return ValueHasFormula(one.value()); });
}

bool KernelsHaveFormulas(const v1::Kernels& kernels) {
  const auto has_formula = [](const v1::Launch& launch) {
    const auto plain = [](const Sizes& sizes) { return std::ranges::all_of(sizes, IsLiteral); };
    return !plain(launch.grid()) || !plain(launch.block()) || !plain(launch.threads()) ||
           !IsLiteral(launch.shared_bytes()) || AnyHasFormula(launch.arguments());
  };
  return !kernels.conditions().empty() || AnyHasFormula(kernels.buffers()) ||
         AnyHasFormula(kernels.symbols()) || std::ranges::any_of(kernels.launches(), has_formula);
}

// A word that is no known name is left for the binder, which knows what was wanted there.
absl::Status Complaint(const absl::Status& failure, std::string_view text, const Scope& scope,
                       std::string_view subject, const v1::Location& origin) {
  if (!HasArithmetic(text) && !scope.Has(text) && !scope.Has(text.substr(0, text.find('x')))) {
    return absl::OkStatus();
  }
  const std::string place =
      origin.file().empty() ? "" : fmt::format("{}:{}: ", origin.file(), origin.line());
  return Annotate(failure, place + std::string(subject));
}

absl::StatusOr<std::string> BodyOf(const ValueForm& form, Scope& scope) {
  if (form.has_shape()) {
    GPUJOB_ASSIGN_OR_RETURN(const Shape shape, EvaluateShape(form.body, scope));
    // Not "0x4", which is a number.
    return fmt::format("{}{}", shape.size() > 1 && shape[0] == 0 ? "0" : "", fmt::join(shape, "x"));
  }
  GPUJOB_ASSIGN_OR_RETURN(const Number number, Evaluate(form.body, scope));
  return FormatNumber(number);
}

// For an argument, a buffer, a symbol or an expectation.
template <typename Named>
absl::Status RewriteValue(Named& named, Scope& scope) {
  v1::Value& value = *named.mutable_value();
  if (value.has_fields()) {
    for (v1::Argument& part : *value.mutable_fields()->mutable_fields()) {
      GPUJOB_RETURN_IF_ERROR(RewriteValue(part, scope));
    }
  }
  const ValueForm form = ValueForm::Of(value.text());
  if (!value.has_text() || !form.has_formula()) return absl::OkStatus();
  const absl::StatusOr<std::string> body = BodyOf(form, scope);
  if (!body.ok()) {
    return Complaint(body.status(), form.body, scope,
                     named.name().empty() ? "an argument" : fmt::format("`{}`", named.name()),
                     named.origin());
  }
  value.set_text(form.With(*body));
  return absl::OkStatus();
}

absl::Status RewriteSizes(v1::Launch& launch, Scope& scope) {
  const auto rewrite = [&](std::string_view key, std::string& size) {
    if (IsLiteral(size)) return absl::OkStatus();
    const absl::StatusOr<uint64_t> count = EvaluateCount(size, scope);
    if (!count.ok()) return Complaint(count.status(), size, scope, key, launch.origin());
    size = std::to_string(*count);
    return absl::OkStatus();
  };
  absl::Status status = rewrite("the shared memory", *launch.mutable_shared_bytes());
  for (std::string& size : *launch.mutable_grid()) status.Update(rewrite("the grid", size));
  for (std::string& size : *launch.mutable_block()) status.Update(rewrite("the block", size));
  for (std::string& size : *launch.mutable_threads()) status.Update(rewrite("the threads", size));
  return status;
}

absl::Status CheckCondition(std::string_view condition, Scope& scope) {
  const size_t equals = condition.find("==");
  if (equals == std::string_view::npos) {
    return absl::InvalidArgumentError(fmt::format(
        "a condition is two formulas with == between them, not `{}`", Utf8Prefix(condition, 100)));
  }
  const std::string_view left = condition.substr(0, equals);
  const std::string_view right = condition.substr(equals + 2);
  GPUJOB_ASSIGN_OR_RETURN(const Number is, Evaluate(left, scope));
  GPUJOB_ASSIGN_OR_RETURN(const Number wanted, Evaluate(right, scope));
  if (is == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("the arguments do not fit each other: {} is {}, but {} is {}", left,
                  FormatNumber(is), right, FormatNumber(wanted)));
}

void DefineMacros(const v1::BuildOptions& build, Scope& scope) {
  // As for the compiler, the last one counts.
  for (const std::string& define : std::views::reverse(build.defines())) {
    const std::string_view name = MacroOf(define);
    if (name != define) scope.Define(name, std::string_view(define).substr(name.size() + 1));
  }
}

// The names that some kernels' formulas see: a launch's own arguments; then the named buffers and
// the other launches' arguments; then the macros.
class KernelScopes {
 public:
  KernelScopes(const v1::Kernels& kernels, Scope& outer) : macros_(&outer), all_(&macros_) {
    DefineMacros(kernels.build(), macros_);
    for (const v1::Buffer& buffer : kernels.buffers()) all_.Define(buffer.name(), buffer.value());
    for (const v1::Launch& launch : kernels.launches()) {
      Scope& scope = launches_.emplace_back(&all_);
      for (const v1::Argument& one : launch.arguments()) scope.Define(one.name(), one.value());
      all_.Adopt(scope);
    }
  }

  // `copy` is of the kernels that it was made from.
  absl::Status Rewrite(v1::Kernels& copy) {
    for (v1::Buffer& buffer : *copy.mutable_buffers())
      GPUJOB_RETURN_IF_ERROR(RewriteValue(buffer, all_));
    for (v1::Symbol& symbol : *copy.mutable_symbols())
      GPUJOB_RETURN_IF_ERROR(RewriteValue(symbol, all_));
    auto scope = launches_.begin();
    for (v1::Launch& launch : *copy.mutable_launches()) {
      for (v1::Argument& argument : *launch.mutable_arguments()) {
        GPUJOB_RETURN_IF_ERROR(RewriteArgument(argument, *scope));
      }
      GPUJOB_RETURN_IF_ERROR(RewriteSizes(launch, *scope++));
    }
    for (const std::string& condition : copy.conditions())
      GPUJOB_RETURN_IF_ERROR(CheckCondition(condition, all_));
    copy.clear_conditions();
    return absl::OkStatus();
  }

  Scope& all() { return all_; }
  const Scope& macros() const { return macros_; }

 private:
  // Through its own name, so that within its formula that name means what lies further out.
  static absl::Status RewriteArgument(v1::Argument& argument, Scope& scope) {
    const ValueForm form = ValueForm::Of(argument.value().text());
    if (argument.name().empty() || !form.has_formula() || !form.maker.empty()) {
      return RewriteValue(argument, scope);
    }
    const absl::StatusOr<Number> number = scope.NumberOf(argument.name());
    if (!number.ok()) {
      return Complaint(number.status(), form.body, scope, fmt::format("`{}`", argument.name()),
                       argument.origin());
    }
    argument.mutable_value()->set_text(form.With(FormatNumber(*number)));
    return absl::OkStatus();
  }

  Scope macros_;
  Scope all_;
  std::list<Scope> launches_;
};

absl::Status RewriteWork(v1::BenchMode& bench, Scope& scope) {
  for (const auto& [key, formula] : {std::pair("the flops", bench.mutable_flops()),
                                     std::pair("the bytes", bench.mutable_bytes())}) {
    if (formula->empty()) continue;
    const absl::StatusOr<Number> amount = Evaluate(*formula, scope);
    GPUJOB_RETURN_IF_ERROR(Annotate(amount.status(), key));
    if (*amount < 0 || *amount > 1e30) {
      return absl::InvalidArgumentError(fmt::format("{}: `{}` is not an amount", key, *formula));
    }
    *formula = FormatNumber(*amount);
  }
  return absl::OkStatus();
}

}  // namespace

bool HasFormulas(const v1::JobSpec& spec) {
  return KernelsHaveFormulas(spec.kernels()) || KernelsHaveFormulas(spec.against().kernels()) ||
         AnyHasFormula(spec.expectations()) || !spec.bench().flops().empty() ||
         !spec.bench().bytes().empty();
}

absl::StatusOr<Expansion> Expand(const v1::JobSpec& spec, const Point& point) {
  Expansion expansion = {.spec = spec};
  Scope outermost;
  expansion.swept_macros = ApplyPoint(point, expansion.spec, outermost);
  DefineMacros(spec.program().build(), outermost);

  // The scopes refer to this, while the expansion is rewritten.
  const v1::JobSpec applied = expansion.spec;
  v1::JobSpec& copy = expansion.spec;
  KernelScopes job(applied.kernels(), outermost);
  if (copy.has_kernels()) GPUJOB_RETURN_IF_ERROR(job.Rewrite(*copy.mutable_kernels()));
  for (v1::Expectation& expectation : *copy.mutable_expectations()) {
    GPUJOB_RETURN_IF_ERROR(RewriteValue(expectation, job.all()));
  }
  if (copy.has_bench()) GPUJOB_RETURN_IF_ERROR(RewriteWork(*copy.mutable_bench(), job.all()));
  if (copy.against().has_kernels()) {
    KernelScopes reference(applied.against().kernels(), job.all());
    GPUJOB_RETURN_IF_ERROR(
        Annotate(reference.Rewrite(*copy.mutable_against()->mutable_kernels()), "the reference"));
  }
  for (const std::string& macro : expansion.swept_macros) {
    if (!job.macros().WasUsed(macro) && !IsNamedIn(macro, spec))
      expansion.needed_macros.push_back(macro);
  }
  return expansion;
}

}  // namespace gpujob::expand
