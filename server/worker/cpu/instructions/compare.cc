// Comparisons, and the instructions that select by them.

#include <cmath>
#include <string_view>
#include <utility>

#include "server/worker/cpu/decode/lanewise.h"
#include "server/worker/cpu/decode/operations.h"
#include "server/worker/cpu/instructions/opcodes.h"
#include "server/worker/cpu/instructions/steps.h"

namespace gpujob::cpu {
namespace {

// Two values are in exactly one of these relations, and a comparison is a set of them.
constexpr uint32_t kLess = 1;
constexpr uint32_t kEqual = 2;
constexpr uint32_t kGreater = 4;
constexpr uint32_t kUnordered = 8;

constexpr std::pair<std::string_view, uint32_t> kComparisons[] = {
    {"eq", kEqual},
    {"ne", kLess | kGreater},
    {"lt", kLess},
    {"le", kLess | kEqual},
    {"gt", kGreater},
    {"ge", kGreater | kEqual},
    {"lo", kLess},
    {"ls", kLess | kEqual},
    {"hi", kGreater},
    {"hs", kGreater | kEqual},
    {"equ", kEqual | kUnordered},
    {"neu", ~kEqual},
    {"ltu", kLess | kUnordered},
    {"leu", ~kGreater},
    {"gtu", kGreater | kUnordered},
    {"geu", ~kLess},
    {"num", ~kUnordered},
    {"nan", kUnordered},
};

template <typename T>
bool Compare(T a, T b, uint32_t accepted) {
  // Without branches, which lanes would mispredict.
  const uint32_t relation = (a < b ? kLess : 0) | (a == b ? kEqual : 0) | (a > b ? kGreater : 0);
  return ((relation == 0 ? kUnordered : relation) & accepted) != 0;
}

constexpr uint32_t ClassBit(int category) { return 1U << category; }

// PTX counts zero as normal.
constexpr std::pair<std::string_view, uint32_t> kFloatClasses[] = {
    {"finite", ~(ClassBit(FP_NAN) | ClassBit(FP_INFINITE))},
    {"infinite", ClassBit(FP_INFINITE)},
    {"number", ~ClassBit(FP_NAN)},
    {"notanumber", ClassBit(FP_NAN)},
    {"normal", ClassBit(FP_NORMAL) | ClassBit(FP_ZERO)},
    {"subnormal", ClassBit(FP_SUBNORMAL)},
};

template <typename T>
bool InClasses(T value, uint32_t classes) {
  return (ClassBit(std::fpclassify(value)) & classes) != 0;
}

Slot TakeSet(Decoder& d, std::span<const std::pair<std::string_view, uint32_t>> sets) {
  for (const auto& [name, set] : sets) {
    if (d.Take(name)) return d.Constant(set);
  }
  d.Refuse();
  return 0;
}

// One predicate for each part of `type`.
std::vector<Slot> ComparisonSteps(Decoder& d, Type type, Slot a, Slot b, Slot accepted) {
  if (!type.is_float()) {
    const auto pick = [](auto t) { return kLanewise<Compare<decltype(t)>>; };
    return {d.Step(ForInteger(type, pick), {a, b, accepted})};
  }
  if (d.Take("ftz")) {
    a = Flushed(d, a, type);
    b = Flushed(d, b, type);
  }
  if (type == kF32) return {d.Step(kLanewise<Compare<float>>, {a, b, accepted})};
  std::vector<Slot> parts;
  parts.reserve(type.parts());
  for (uint32_t part = 0; part < type.parts(); ++part) {
    parts.push_back(d.Step(kLanewise<Compare<double>>,
                           {Widened(d, a, type, part), Widened(d, b, type, part), accepted}));
  }
  return parts;
}

std::vector<Slot> CompareOperands(Decoder& d, Type type) {
  const std::vector<Slot> sources = d.Sources(2, type);
  return ComparisonSteps(d, type, sources[0], sources[1], TakeSet(d, kComparisons));
}

// With .and, .or or .xor, a further predicate joins each result.
void Combine(Decoder& d, std::vector<Slot>& predicates) {
  constexpr Handler kCombinations[] = {kLanewise<BitAnd>, kLanewise<BitOr>, kLanewise<BitXor>};
  const std::optional<size_t> combination = d.TakeOneOf({"and", "or", "xor"});
  if (!combination) return;
  const Slot other = d.Source(3, kPred);
  for (Slot& predicate : predicates)
    predicate = d.Step(kCombinations[*combination], {predicate, other});
}

// The second result is that of the upper half of a pair, or else the opposite of the first.
void DecodeSetPredicate(Decoder& d) {
  std::vector<Slot> results = CompareOperands(d, d.TakeType());
  if (results.size() == 1 && d.operand(0).kind == Operand::kPair) {
    results.push_back(d.Step(kLanewise<BitNot>, {results[0]}));
  }
  Combine(d, results);
  const auto [first, second] = Decoder::Halves(d.operand(0));
  if (results.size() == 2) d.Assign(second, results[1]);
  d.Assign(first, results[0]);
}

// One for a float, and all ones for an integer.
uint64_t TruthIn(Type type) {
  if (type.is_short_float()) return type.family == Type::kHalf ? 0x3c00 : 0x3f80;
  return type.is_float() ? ToBits(1.0F) : ~uint64_t{0};
}

void DecodeSet(Decoder& d) {
  const Slot truth = d.Constant(TruthIn(d.TakeType()));
  std::vector<Slot> parts = CompareOperands(d, d.TakeType());
  Combine(d, parts);
  for (Slot& part : parts) part = d.Step(kLanewise<Choose>, {truth, d.Constant(0), part});
  d.Assign(Packed(d, parts, 16));
}

void DecodeSelect(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(kLanewise<Choose>, {d.Source(1, type), d.Source(2, type), d.Source(3, kPred)}));
  d.last().form = Instruction::kChoice;
}

void DecodeSelectBySign(Decoder& d) {
  const Type type = d.TakeType();
  const Type tested = d.TakeType();
  const Slot first = ComparisonSteps(d, tested, d.Source(3, tested), d.Constant(0),
                                     d.Constant(kGreater | kEqual))[0];
  d.Assign(d.Step(kLanewise<Choose>, {d.Source(1, type), d.Source(2, type), first}));
}

void DecodeTestClass(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(ForWord(type, kLanewise<InClasses<float>>, kLanewise<InClasses<double>>),
                  {d.Source(1, type), TakeSet(d, kFloatClasses)}));
}

constexpr Opcode kCompareOpcodes[] = {
    {"setp", DecodeSetPredicate}, {"set", DecodeSet},         {"selp", DecodeSelect},
    {"slct", DecodeSelectBySign}, {"testp", DecodeTestClass},
};

}  // namespace

Opcodes CompareOpcodes() { return kCompareOpcodes; }

}  // namespace gpujob::cpu
