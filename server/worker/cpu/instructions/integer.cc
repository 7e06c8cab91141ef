// Integer arithmetic.

#include <algorithm>
#include <limits>
#include <type_traits>

#include "server/worker/cpu/decode/lanewise.h"
#include "server/worker/cpu/decode/operations.h"
#include "server/worker/cpu/instructions/opcodes.h"
#include "server/worker/cpu/instructions/steps.h"

namespace gpujob::cpu {
namespace {

// The part of a product that an instruction keeps.
enum ProductPart : uint8_t { kLowPart, kHighPart, kWholeProduct };

uint64_t Product(uint64_t a, uint64_t b) { return a * b; }
uint64_t TimesPlus(uint64_t a, uint64_t b, uint64_t c) { return (a * b) + c; }
uint64_t Negative(uint64_t a) { return -a; }

template <typename T>
uint64_t WideProduct(T a, T b) {
  return ToBits(a) * ToBits(b);
}

template <typename T>
uint64_t HighProduct(T a, T b) {
  if constexpr (sizeof(T) < sizeof(uint64_t)) {
    return WideProduct(a, b) >> (8 * sizeof(T));
  } else {
    return static_cast<uint64_t>((static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b)) >> 64);
  }
}

template <typename T>
uint64_t Product24(T a, T b, uint32_t shift) {
  const auto low_24 = [](T value) { return static_cast<T>(ToBits(value) << 8) >> 8; };
  return WideProduct(low_24(a), low_24(b)) >> shift;
}

// A GPU does not trap on division. PTX leaves open what it gives for a divisor of zero.
template <typename T>
uint64_t Quotient(T a, T b) {
  if (b == 0) return ~uint64_t{0};
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? -ToBits(a) : ToBits(a / b);
}

template <typename T>
uint64_t Remainder(T a, T b) {
  return b == 0 ? ~uint64_t{0} : ToBits(a) - (Quotient(a, b) * ToBits(b));
}

template <int kSign>
int32_t SaturatedSum(int32_t a, int32_t b) {
  using Limits = std::numeric_limits<int32_t>;
  return std::clamp<int64_t>(a + (int64_t{kSign} * b), Limits::min(), Limits::max());
}

uint64_t SumWithCarry(uint64_t a, uint64_t b, bool carry) { return a + b + ToBits(carry); }

template <typename T>
bool CarryOut(T a, T b, bool carry) {
  return carry ? a >= static_cast<T>(~b) : a > static_cast<T>(~b);
}

// The sum over the bytes of `b`, or over half of them, each times the matching field of `a`.
uint32_t DotProduct(uint32_t a, uint32_t b, uint32_t a_width, bool a_signed, bool b_signed) {
  const auto field = [](uint32_t word, uint32_t index, uint32_t width, bool is_signed) {
    const uint32_t top = word << (32 - ((index + 1) * width));
    return is_signed ? static_cast<uint32_t>(static_cast<int32_t>(top) >> (32 - width))
                     : top >> (32 - width);
  };
  uint32_t sum = 0;
  for (uint32_t i = 0; i * a_width < 32; ++i) {
    sum += field(a, i, a_width, a_signed) * field(b, i, 8, b_signed);
  }
  return sum;
}

// With .cc it also sets the carry.
void AssignSum(Decoder& d, Type type, Slot a, Slot b, Slot carry) {
  const Slot sum = d.Step(kLanewise<SumWithCarry>, {a, b, carry});
  if (d.Take("cc")) {
    d.Emit(ForWord(type, kLanewise<CarryOut<uint32_t>>, kLanewise<CarryOut<uint64_t>>),
           {d.function().carry(), a, b, carry});
  }
  d.Assign(sum);
}

// Subtraction adds the complement, so after it the carry means that nothing was borrowed.
template <bool kSubtract, bool kCarryIn>
void DecodeSum(Decoder& d) {
  const Type type = d.TakeType();
  if (type == kS32 && d.Take("sat"))
    return d.Compute(kLanewise<SaturatedSum<kSubtract ? -1 : 1>>, 2, type);
  if (!kCarryIn && !d.Has("cc")) {
    d.Compute(kSubtract ? kLanewise<Minus> : kLanewise<Plus>, 2, type);
    return;
  }
  const Slot a = d.Source(1, type);
  const Slot b = d.Source(2, type);
  AssignSum(d, type, a, kSubtract ? d.Step(kLanewise<BitNot>, {b}) : b,
            kCarryIn ? d.function().carry() : d.Constant(ToBits(kSubtract)));
}

Slot ProductStep(Decoder& d, Type type) {
  const std::optional<size_t> part = d.TakeOneOf({"lo", "hi", "wide"});
  Handler handler = nullptr;
  if (part == kLowPart) {
    handler = kLanewise<Product>;
  } else if (part == kHighPart) {
    handler = ForInteger(type, [](auto t) { return kLanewise<HighProduct<decltype(t)>>; });
  } else if (part == kWholeProduct) {
    handler = ForInteger(type, [](auto t) { return kLanewise<WideProduct<decltype(t)>>; });
  }
  return d.Step(handler, d.Sources(2, type));
}

Slot Product24Step(Decoder& d, Type type) {
  const uint32_t shift = d.TakeOneOf({"lo", "hi"}) == kHighPart ? 16 : 0;
  return d.Step(type.is_signed() ? kLanewise<Product24<int32_t>> : kLanewise<Product24<uint32_t>>,
                {d.Source(1, type), d.Source(2, type), d.Constant(shift)});
}

template <Slot (*kProduct)(Decoder&, Type), bool kCarryIn = false>
void DecodeProductSum(Decoder& d) {
  const Type type = d.TakeType();
  const Slot product = kProduct(d, type);
  const Slot addend = d.Source(3, type);
  if (kCarryIn || d.Has("cc")) {
    AssignSum(d, type, product, addend, kCarryIn ? d.function().carry() : d.Constant(0));
    return;
  }
  const bool saturate = type == kS32 && d.Take("sat");
  d.Assign(d.Step(saturate ? kLanewise<SaturatedSum<1>> : kLanewise<Plus>, {product, addend}));
}

void DecodeMad(Decoder& d) {
  // Nearly every index is computed by this form, so it gets a single step.
  if (!d.Has("cc") && d.Take("lo")) {
    d.Compute(kLanewise<TimesPlus>, 3, d.TakeType());
    return;
  }
  DecodeProductSum<ProductStep>(d);
}

template <bool kRemainder>
void DecodeDivision(Decoder& d) {
  const Type type = d.TakeType();
  const auto pick = [](auto t) {
    return kRemainder ? kLanewise<Remainder<decltype(t)>> : kLanewise<Quotient<decltype(t)>>;
  };
  d.Compute(ForInteger(type, pick), 2, type);
}

template <bool kGreatest>
void DecodeIntegerExtreme(Decoder& d) {
  const Type type = d.TakeType();
  const auto pick = [](auto t) {
    return kGreatest ? kLanewise<Greatest<decltype(t)>> : kLanewise<Least<decltype(t)>>;
  };
  Slot value = d.Step(ForInteger(type, pick), d.Sources(2, type));
  if (type == kS32 && d.Take("relu"))
    value = d.Step(kLanewise<Greatest<int32_t>>, {value, d.Constant(0)});
  d.Assign(value);
}

Handler DistanceHandler(Type type) {
  return ForInteger(type, [](auto t) { return kLanewise<Distance<decltype(t)>>; });
}

void DecodeIntegerAbs(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(DistanceHandler(type), {d.Source(1, type), d.Constant(0)}));
}

void DecodeSad(Decoder& d) {
  const Type type = d.TakeType();
  const Slot distance = d.Step(DistanceHandler(type), d.Sources(2, type));
  d.Assign(d.Step(kLanewise<Plus>, {distance, d.Source(3, type)}));
}

template <uint32_t kWidth>
void DecodeDotProduct(Decoder& d) {
  const Slot a_signed = d.Constant(ToBits(d.TakeType().is_signed()));
  const Slot b_signed = d.Constant(ToBits(d.TakeType().is_signed()));
  const Slot b = ShiftedDown(d, d.Source(2, kB32), d.TakeOneOf({"lo", "hi"}) == kHighPart ? 16 : 0);
  const Slot sum =
      d.Step(kLanewise<DotProduct>, {d.Source(1, kB32), b, d.Constant(kWidth), a_signed, b_signed});
  d.Assign(d.Step(kLanewise<Plus>, {sum, d.Source(3, kB32)}));
}

constexpr Opcode kIntegerOpcodes[] = {
    {"add", DecodeSum<false, false>},
    {"addc", DecodeSum<false, true>},
    {"sub", DecodeSum<true, false>},
    {"subc", DecodeSum<true, true>},
    {"mul", [](Decoder& d) { d.Assign(ProductStep(d, d.TakeType())); }},
    {"mul24", [](Decoder& d) { d.Assign(Product24Step(d, d.TakeType())); }},
    {"mad", DecodeMad},
    {"madc", DecodeProductSum<ProductStep, true>},
    {"mad24", DecodeProductSum<Product24Step>},
    {"div", DecodeDivision<false>},
    {"rem", DecodeDivision<true>},
    {"min", DecodeIntegerExtreme<false>},
    {"max", DecodeIntegerExtreme<true>},
    {"neg", [](Decoder& d) { d.Compute(kLanewise<Negative>, 1, d.TakeType()); }},
    {"abs", DecodeIntegerAbs},
    {"sad", DecodeSad},
    {"dp4a", DecodeDotProduct<8>},
    {"dp2a", DecodeDotProduct<16>},
};

}  // namespace

Opcodes IntegerOpcodes() { return kIntegerOpcodes; }

}  // namespace gpujob::cpu
