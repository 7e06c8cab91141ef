// Logic, shifts and bit fields.

#include <algorithm>
#include <bit>
#include <type_traits>

#include "server/worker/cpu/decode/lanewise.h"
#include "server/worker/cpu/decode/operations.h"
#include "server/worker/cpu/instructions/opcodes.h"
#include "server/worker/cpu/instructions/steps.h"

namespace gpujob::cpu {
namespace {

constexpr uint32_t kNoBit = ~0U;

// Unlike the host's, these shifts do not wrap their count.
uint64_t ShiftLeft(uint64_t a, uint32_t count) { return count >= 64 ? 0 : a << count; }

template <typename T>
uint64_t ShiftRight(T a, uint32_t count) {
  if constexpr (std::is_signed_v<T>) return ToBits(static_cast<int64_t>(a) >> std::min(count, 63U));
  return count >= 64 ? 0 : ToBits(a) >> count;
}

uint32_t LimitCount(uint32_t count, bool clamp) {
  return clamp ? std::min(count, 32U) : count % 32;
}

uint32_t FunnelShift(uint32_t low, uint32_t high, uint32_t count, bool clamp, bool left) {
  count = LimitCount(count, clamp);
  return Concatenate(low, high, 32) >> (left ? 32 - count : count);
}

uint32_t LookUpLogic(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    const auto input = [row](uint32_t value, uint32_t bit) {
      return (row & bit) != 0 ? value : ~value;
    };
    result |= (table >> row & 1) != 0 ? input(a, 4) & input(b, 2) & input(c, 1) : 0;
  }
  return result;
}

// These take a value that has been extended from `width` bits.
bool IsZero(uint64_t a, uint32_t) { return a == 0; }
uint32_t CountOnes(uint64_t a, uint32_t) { return std::popcount(a); }
uint32_t LeadingZeros(uint64_t a, uint32_t width) { return width - std::bit_width(a); }

uint64_t Reverse(uint64_t a, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t bit = 0; bit < width; ++bit) reversed = (reversed << 1) | (a >> bit & 1);
  return reversed;
}

// The highest bit that differs from the sign.
template <typename T>
uint32_t FindHighest(T a, bool as_shift) {
  const uint64_t bits = std::cmp_less(a, 0) ? ~ToBits(a) : ToBits(a);
  if (bits == 0) return kNoBit;
  return as_shift ? (8 * sizeof(T)) - std::bit_width(bits) : std::bit_width(bits) - 1;
}

// The nth set bit from `base`: upwards, or downwards if `nth` is negative.
uint32_t FindNth(uint32_t mask, uint32_t base, int32_t nth) {
  if (nth == 0) return base < 32 && HasLane(mask, base) ? base : kNoBit;
  const int32_t direction = nth > 0 ? 1 : -1;
  for (uint32_t bit = base; bit < 32; bit += direction) {
    if (HasLane(mask, bit)) nth -= direction;
    if (nth == 0) return bit;
  }
  return kNoBit;
}

template <typename T>
uint64_t ExtractField(T a, uint8_t start, uint8_t length) {
  if (length == 0) return 0;
  const uint64_t field = ShiftRight(a, start) & LowBits(length);
  const bool negative = std::is_signed_v<T> && (ShiftRight(a, start + length - 1U) & 1) != 0;
  return negative ? field | ~LowBits(length) : field;
}

uint64_t InsertField(uint64_t field, uint64_t into, uint8_t start, uint8_t length) {
  const uint64_t mask = ShiftLeft(LowBits(length), start);
  return (into & ~mask) | (ShiftLeft(field, start) & mask);
}

uint32_t FieldMask(uint32_t start, uint32_t length, bool clamp) {
  return LowBits(LimitCount(length, clamp)) << LimitCount(start, clamp);
}

template <typename T>
uint64_t ExtendField(T a, uint32_t length, bool clamp) {
  return ExtractField(a, 0, LimitCount(length, clamp));
}

// Each digit of `selector` picks one of eight bytes, or with 8 added, that byte's sign.
uint32_t Permute(uint32_t a, uint32_t b, uint32_t selector) {
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i, selector >>= 4) {
    const uint32_t byte = Concatenate(a, b, 32) >> (8 * (selector & 7)) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

uint64_t PickSelector(uint64_t four_selectors, uint32_t index) {
  return four_selectors >> (16 * (index % 4));
}

Slot TakeClampFlag(Decoder& d) { return d.Constant(ToBits(d.TakeOneOf({"wrap", "clamp"}) == 1)); }

template <auto kFunction, size_t kSources>
void DecodeLogic(Decoder& d) {
  d.Compute(kLanewise<kFunction>, kSources, d.TakeType());
}

template <auto kFunction, Instruction::Form kOfPredicates>
void DecodeConnective(Decoder& d) {
  const Type type = d.TakeType();
  d.Compute(kLanewise<kFunction>, 2, type);
  if (type == kPred) d.last().form = kOfPredicates;
}

template <auto kFunction>
void DecodeOnWidth(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(kLanewise<kFunction>,
                  {Extended(d, d.Source(1, type), type), d.Constant(type.bits())}));
}

void DecodeShiftRight(Decoder& d) {
  const Type type = d.TakeType();
  d.Compute(ForInteger(type, [](auto t) { return kLanewise<ShiftRight<decltype(t)>>; }), 2, type);
}

void DecodeFunnelShift(Decoder& d) {
  std::vector<Slot> sources = d.Sources(3, d.TakeType());
  sources.push_back(TakeClampFlag(d));
  sources.push_back(d.Constant(ToBits(d.TakeOneOf({"r", "l"}) == 1)));
  d.Assign(d.Step(kLanewise<FunnelShift>, sources));
}

void DecodeFindHighest(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(ForInteger(type, [](auto t) { return kLanewise<FindHighest<decltype(t)>>; }),
                  {d.Source(1, type), d.Constant(ToBits(d.Take("shiftamt")))}));
}

void DecodeExtractField(Decoder& d) {
  const Type type = d.TakeType();
  d.Compute(ForInteger(type, [](auto t) { return kLanewise<ExtractField<decltype(t)>>; }), 3, type);
}

void DecodeFieldMask(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(d.Step(kLanewise<FieldMask>, {d.Source(1, type), d.Source(2, type), TakeClampFlag(d)}));
}

void DecodeExtendField(Decoder& d) {
  const Type type = d.TakeType();
  d.Assign(
      d.Step(type.is_signed() ? kLanewise<ExtendField<int32_t>> : kLanewise<ExtendField<uint32_t>>,
             {d.Source(1, type), d.Source(2, type), TakeClampFlag(d)}));
}

void DecodePermute(Decoder& d) {
  // Each mode has four selectors, of which the last operand picks one.
  constexpr uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                 0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  std::vector<Slot> sources = d.Sources(3, d.TakeType());
  if (const auto mode = d.TakeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    sources[2] = d.Step(kLanewise<PickSelector>, {d.Constant(kModes[*mode]), sources[2]});
  }
  d.Assign(d.Step(kLanewise<Permute>, sources));
}

constexpr Opcode kBitOpcodes[] = {
    {"and", DecodeConnective<BitAnd, Instruction::kBoth>},
    {"or", DecodeConnective<BitOr, Instruction::kEither>},
    {"xor", DecodeLogic<BitXor, 2>},
    {"not", DecodeLogic<BitNot, 1>},
    {"cnot", DecodeOnWidth<IsZero>},
    {"lop3", DecodeLogic<LookUpLogic, 4>},
    {"shl", DecodeLogic<ShiftLeft, 2>},
    {"shr", DecodeShiftRight},
    {"shf", DecodeFunnelShift},
    {"popc", DecodeOnWidth<CountOnes>},
    {"clz", DecodeOnWidth<LeadingZeros>},
    {"brev", DecodeOnWidth<Reverse>},
    {"bfind", DecodeFindHighest},
    {"fns", DecodeLogic<FindNth, 3>},
    {"bfe", DecodeExtractField},
    {"bfi", DecodeLogic<InsertField, 4>},
    {"bmsk", DecodeFieldMask},
    {"szext", DecodeExtendField},
    {"prmt", DecodePermute},
};

}  // namespace

Opcodes BitOpcodes() { return kBitOpcodes; }

}  // namespace gpujob::cpu
