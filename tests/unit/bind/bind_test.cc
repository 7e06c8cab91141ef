#include "server/bind/bind.h"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "common/element_type.h"
#include "tests/support/expect.h"
#include "tests/support/messages.h"
#include "tests/support/property.h"

namespace gpujob::bind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

internal::Module Scale() {
  return FromText<internal::Module>(R"(kernels {
    name: "scale"
    parameters { name: "a" type: "float" kind: SCALAR element: F32 lanes: 1 size: 4 }
    parameters { name: "x" type: "float4*" kind: POINTER element: F32 lanes: 4 offset: 8 size: 8 }
    parameters { name: "n" type: "int" kind: SCALAR element: I32 lanes: 1 offset: 16 size: 4 }
  })");
}

// A kernel of one pointer, `p`, with these properties.
internal::Module Taking(const std::string& pointer) {
  return FromText<internal::Module>(fmt::format(
      R"(kernels {{ name: "k" parameters {{ name: "p" kind: POINTER size: 8 {} }} }})", pointer));
}

std::string StructOf(int size) { return fmt::format(R"(type: "S*" pointee_size: {})", size); }

// Each argument is "NAME=VALUE" or "VALUE".
v1::JobSpec SpecOf(const std::vector<std::string>& arguments) {
  auto spec = FromText<v1::JobSpec>(R"(kernels { launches { threads: "1000" } })");
  for (const std::string& text : arguments) {
    v1::Argument& argument = *spec.mutable_kernels()->mutable_launches(0)->add_arguments();
    const size_t equals = text.find('=');
    if (equals != std::string::npos) argument.set_name(text.substr(0, equals));
    argument.mutable_value()->set_text(text.substr(equals + 1));
  }
  return spec;
}

std::vector<std::string> NotesFor(const std::string& pointer, v1::ElementType type,
                                  const std::vector<uint64_t>& shape) {
  v1::JobSpec spec = SpecOf({""});
  v1::Argument& argument = *spec.mutable_kernels()->mutable_launches(0)->mutable_arguments(0);
  v1::Array& array = *argument.mutable_value()->mutable_array();
  array.set_type(type);
  array.mutable_shape()->Assign(shape.begin(), shape.end());
  array.mutable_content()->mutable_data()->resize(ArrayBytes(type, array.shape()).value_or(0));
  return Must(Bind(spec, Taking(pointer))).notes;
}

absl::StatusOr<Binding> BindRecords(const std::string& pointer, uint64_t count, uint64_t size) {
  v1::JobSpec spec = SpecOf({""});
  v1::Argument& argument = *spec.mutable_kernels()->mutable_launches(0)->mutable_arguments(0);
  v1::Array& array = *argument.mutable_value()->mutable_array();
  array.set_record_size(size);
  array.mutable_content()->mutable_data()->resize(count * size);
  return Bind(spec, Taking(pointer));
}

TEST(Bind, LaysOutParametersByTheSignature) {
  const Binding binding = Must(Bind(SpecOf({"n=7", "2", "x=iota:2x5"}), Scale()));
  const internal::PlannedLaunch& launch = binding.plan.launches(0);
  EXPECT_EQ(launch.parameters().substr(0, 4), std::string("\0\0\0\x40", 4));
  EXPECT_EQ(launch.parameters().substr(16), std::string("\7\0\0\0", 4));
  EXPECT_EQ(launch.pointers(0).offset(), 8);
  EXPECT_EQ(launch.grid().x(), 4);
  EXPECT_EQ(launch.block().x(), 256);
  EXPECT_THAT(binding.plan.buffers(0).shape(), ElementsAre(2, 5, 4));
  EXPECT_EQ(binding.plan.buffers(0).unit(), "float4");
  EXPECT_EQ(binding.buffer_bytes, 160);
}

TEST(Bind, ARefusalNamesTheCauseAndShowsTheSignature) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"a=2", "x=out:4"}, "no value for `n`"},
      {{"a=2", "xx=out:4", "n=1"}, "did you mean `x`?"},
      {{"a=2", "a=3", "x=out:4", "n=1"}, "`a` is given twice"},
      {{"2", "out:4", "1", "77"}, "`77` is one too many"},
      {{"a=2", "x=4", "n=1"}, "`4` is not a buffer"},
      {{"a=zeros:1", "x=out:4", "n=1"}, "one number here"},
      {{"a=2", "x=zeroes:4", "n=1"}, "did you mean `zeros:`?"},
      {{"a=2", "x=out:4:i32", "n=1"}, "takes float, not :i32"},
      {{"a=2", "x=list:1,2,3", "n=1"}, "not a whole number of float4"},
      {{"a=2", "x=out:1e10x1e10", "n=1"}, "more than 2^64 bytes"},
  };
  for (const auto& [arguments, cause] : cases) {
    const auto refused = Bind(SpecOf(arguments), Scale());
    EXPECT_THAT(refused, FailsWith(cause));
    EXPECT_THAT(refused, FailsWith("the kernel is scale(float a, float4* x, int n)"));
  }
}

TEST(Bind, TheExampleForAStructMakesFourOfThem) {
  for (const int size : {1, 3, 4, 6, 12, 16, 20}) {
    const internal::Module module = Taking(StructOf(size));
    const std::string refusal(Bind(SpecOf({"random:4"}), module).status().message());
    const size_t start = refusal.find("random:");
    const std::string example = refusal.substr(start, refusal.find('\n') - start);
    EXPECT_EQ(Must(Bind(SpecOf({example}), module)).buffer_bytes, 4 * size) << example;
  }
}

TEST(Bind, AVariableOfMixedStructsGetsNoExampleThatItWouldRefuse) {
  internal::Module module = Taking(StructOf(4));
  *module.add_variables() = FromText<internal::Variable>(R"(symbol: "table" declaration {
    name: "table" type: "S[4]" kind: ARRAY size: 32
    parts { type: "S" kind: STRUCT size: 8
      parts { name: "a" kind: SCALAR element: F32 lanes: 1 size: 4 }
      parts { name: "b" kind: SCALAR element: I32 lanes: 1 size: 4 offset: 4 } } })");
  v1::JobSpec spec = SpecOf({"null"});
  v1::Symbol& symbol = *spec.mutable_kernels()->add_symbols();
  symbol.set_name("table");
  symbol.mutable_value()->set_text("random:4");
  EXPECT_THAT(Bind(spec, module), FailsWith("give its parts one by one"));
  symbol.mutable_value()->set_text("zeros:4");
  EXPECT_EQ(Must(Bind(spec, module)).buffer_bytes, 32);
}

TEST(Bind, ABufferThatIsGivenInPartsIsToldHowToComeWhole) {
  const auto bind = [](const std::string& pointer, const std::string& parts) {
    return Bind(FromText<v1::JobSpec>(fmt::format(
                    R"(kernels {{ launches {{ block: "1" arguments {{ value {{ {} }} }} }} }})",
                    "fields { fields { " + parts + " } }")),
                Taking(pointer));
  };
  const std::string member = R"(name: "v" value { text: "ones:4:f32" })";
  const std::string block = R"(type: "I*" fields { path: ".v[]" type: F32 })";
  EXPECT_THAT(bind(block, member), FailsWith("a storage block cannot be given member by member"));
  EXPECT_THAT(bind(R"(type: "float*" element: F32 lanes: 1)", member),
              FailsWith("a buffer cannot be given member by member"));
  EXPECT_THAT(bind(StructOf(20), "value { fields { fields { " + member + " } } }"),
              FailsWith("in a .npy file or like zeros:4x5:f32"));
  EXPECT_THAT(bind(block, R"(value { text: "list:1,2" })"), FailsWith("rows take no suffix"));
}

TEST(Bind, ShortRowsOfAnotherLengthThanAVectorsGetANote) {
  const std::string float4 = R"(type: "const float4*" element: F32 lanes: 4)";
  EXPECT_THAT(NotesFor(float4, v1::F32, {4, 3}),
              ElementsAre(HasSubstr("rows of 3 numbers, and a float4 has 4, so it is taken as 3")));
  EXPECT_THAT(NotesFor(float4, v1::F64, {4, 3}),
              ElementsAre(HasSubstr("rows of 3"), HasSubstr("converted from double")));
  for (const std::string& rgb :
       {std::string(R"(type: "uchar3*" element: U8 lanes: 3)"), StructOf(3)})
    EXPECT_THAT(NotesFor(rgb, v1::U8, {3, 6, 4}), ElementsAre(HasSubstr("give it rows of 3")));

  const std::vector<std::vector<uint64_t>> ordinary = {{12},      {3, 4},  {3, 1024}, {2, 1022},
                                                       {3, 2, 2}, {12, 1}, {3, 8}};
  for (const auto& shape : ordinary) EXPECT_THAT(NotesFor(float4, v1::F32, shape), IsEmpty());
  EXPECT_THAT(NotesFor(R"(type: "float*" element: F32 lanes: 1)", v1::F32, {4, 3}), IsEmpty());
}

TEST(Bind, ATableThatMayNotHaveTheTypeOfAStructsFieldsGetsANote) {
  EXPECT_THAT(NotesFor(StructOf(12), v1::I32, {4, 3}),
              ElementsAre(HasSubstr("`p` holds ints, and is taken byte for byte as 4 Ss")));
  EXPECT_THAT(NotesFor(StructOf(12), v1::F32, {4, 3}), IsEmpty());
  EXPECT_THAT(NotesFor(StructOf(12), v1::I32, {12}), IsEmpty());
  EXPECT_THAT(NotesFor(StructOf(12), v1::U8, {48}), IsEmpty());
  EXPECT_THAT(NotesFor(StructOf(12), v1::U8, {4, 12}), IsEmpty());

  const std::string of_unsigned = StructOf(16) + " padded: true fields { type: U32 }";
  EXPECT_THAT(NotesFor(of_unsigned, v1::I32, {4, 4}), IsEmpty());
  EXPECT_THAT(NotesFor(of_unsigned, v1::F32, {4, 4}), ElementsAre(HasSubstr("holds floats")));
}

TEST(Bind, RecordsAreHeldAgainstStructsAndVectorsButNotAgainstNumbers) {
  const std::string float4 = R"(type: "float4*" element: F32 lanes: 4)";
  EXPECT_THAT(BindRecords(StructOf(16), 8, 10), FailsWith("has 10 bytes, and a S has 16"));
  EXPECT_THAT(BindRecords(float4, 4, 12), FailsWith("has 12 bytes, and a float4 has 16"));
  EXPECT_THAT(Must(BindRecords(float4, 3, 32)).notes,
              ElementsAre(HasSubstr("records of 32 bytes, and a float4 has 16")));
  for (const char* plain : {R"(type: "float*" element: F32 lanes: 1)", R"(type: "void*")"})
    EXPECT_THAT(Must(BindRecords(plain, 2, 10)).notes, IsEmpty());
}

RC_GTEST_PROP(Bind, OnlyRecordsOfTheStructsSizePassWithoutAWord, ()) {
  const int own = *rc::gen::inRange(1, 17);
  const int given = *rc::gen::inRange(1, 17);
  const absl::StatusOr<Binding> binding = BindRecords(StructOf(own), own, given);
  RC_ASSERT((binding.ok() && binding->notes.empty()) == (given == own));
}

TEST(Bind, ABufferCountsInWhatItsPointerPointsTo) {
  const auto unit = [](const std::string& pointer) {
    return Must(Bind(SpecOf({"zeros:4"}), Taking(pointer))).plan.buffers(0).unit();
  };
  EXPECT_EQ(unit(R"(type: "const Pair<int*>* __restrict__" pointee_size: 16)"), "Pair<int*>");
  EXPECT_EQ(unit(R"(type: "Row<int[3]>*" pointee_size: 12)"), "Row<int[3]>");
  EXPECT_EQ(unit(R"(type: "const P (* __restrict__)[2][3]" pointee_size: 72)"), "P[2][3]");
  EXPECT_EQ(unit(R"(type: "float4 (*)[2]" element: F32 lanes: 4)"), "float4");
}

TEST(Bind, LaunchesShareANamedBuffer) {
  const auto spec = FromText<v1::JobSpec>(R"(
      kernels {
        buffers { name: "both" value { text: "ones:1" } }
        launches { block: "1" arguments [{ value { text: "1" } }, { value { buffer: "both" } },
                                         { value { text: "1" } }] }
        launches { block: "2" arguments [{ value { text: "1" } }, { value { buffer: "both" } },
                                         { value { text: "1" } }] }
      }
      outputs { name: "x" })");
  const internal::Plan plan = Must(Bind(spec, Scale())).plan;
  EXPECT_EQ(plan.buffers_size(), 1);
  EXPECT_EQ(plan.launches(1).pointers(0).buffer(), 0);
  EXPECT_TRUE(plan.outputs(0).inline_data());
}

TEST(Bind, AMalformedSignatureIsOurFaultAndNotTheUsers) {
  internal::Module module = Scale();
  module.mutable_kernels(0)->mutable_parameters(2)->set_offset(UINT32_MAX);
  EXPECT_TRUE(absl::IsInternal(Bind(SpecOf({"1", "out:1", "1"}), module).status()));
}

RC_GTEST_PROP(Bind, AnyTextIsBoundOrRefused, ()) {
  const auto piece = rc::gen::element<std::string>("zeros", "list", "iota", ":", ":", ",", "x", "0",
                                                   "4", "-", "1e9", "0x", "f32", " ", "nan", ".");
  const auto text =
      rc::gen::map(rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(piece)),
                   [](const auto& pieces) { return fmt::format("{}", fmt::join(pieces, "")); });
  for (const auto& spec : {SpecOf({"1", *text, "1"}), SpecOf({*text, "out:1", "1"})}) {
    const absl::Status status = Bind(spec, Scale()).status();
    RC_ASSERT(status.ok() || absl::IsInvalidArgument(status));
  }
}

}  // namespace
}  // namespace gpujob::bind
