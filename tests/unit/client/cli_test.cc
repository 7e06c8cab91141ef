#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/npy.h"
#include "tests/unit/client/cli_fixture.h"

namespace gpujob::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Cli, AValueThatBeginsLikeANegativeNumberArrivesAsTyped) {
  ASSERT_EQ(Type("run k.cu --block 1 --nvcc-flag -inform --nvcc-flag -.x --device -nano"), 0)
      << err_;
  EXPECT_THAT(sent().kernels().build().flags(), ElementsAre("-inform", "-.x"));
  EXPECT_EQ(sent().placement().device(), "-nano");
}

TEST_F(Cli, OptionsAndArgumentsReachTheServerInAnyOrder) {
  ASSERT_EQ(Type("run --grid 2,3 k.cu -inf -DA=1 n=4 --print y -0.5 --nvcc-flag --use_fast_math "
                 "-D B --timeout 1.5 --seed 7 --exclusive --device H100 -.5"),
            0)
      << err_;
  const v1::Kernels& kernels = sent().kernels();
  std::vector<std::string> arguments;
  for (const v1::Argument& argument : kernels.launches(0).arguments()) {
    arguments.push_back(argument.name() + "=" + argument.value().text());
  }
  EXPECT_THAT(arguments, ElementsAre("=-inf", "n=4", "=-0.5", "=-.5"));
  EXPECT_THAT(kernels.launches(0).grid(), ElementsAre("2", "3"));
  EXPECT_THAT(kernels.build().defines(), ElementsAre("A=1", "B"));
  EXPECT_THAT(kernels.build().flags(), ElementsAre("--use_fast_math"));
  EXPECT_EQ(sent().limits().timeout_seconds(), 1.5);
  EXPECT_EQ(sent().seed(), 7);
  EXPECT_TRUE(sent().placement().exclusive());
  EXPECT_EQ(sent().placement().device(), "H100");
}

TEST_F(Cli, AMistakeIsNamedBeforeAnyJobStarts) {
  Write("other.cu", "");
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rnu", "did you mean `run`?"},
           {"k.cu", "gpujob run k.cu"},
           {"run k.cu --blok 1", "did you mean `--block`?"},
           {"run k.cu --timeout 0", "above 0"},
           {"run k.cu --seed -1", "whole number"},
           {"run k.cu --save y", "NAME=FILE"},
           {"run k.cu --save y=y.csv", "--save writes .npy"},
           {"run k.cu --save y=absent/y.npy", "cannot write absent/y.npy"},
           {"run k.cu --save x=a.npy --save y=./a.npy", "two outputs"},
           {"run k.cu other.cu --block 1", "second source file"},
           {"run k.cu --tool memcheck", "unknown option `--tool`"},
           {"check k.cu --tool memcheck,", "needs a sanitizer's name"},
           {"debug k.cu --break k.cu", "FILE:LINE"},
           {"debug k.cu --break k.cu:0", "lines from 1"},
           {"debug k.cu --thread 1,2,3,4", "X[,Y,Z]"},
           {"debug k.cu --in-block -1", "whole numbers"},
           {"debug k.cu --interactive --detach", "does not go with --detach"},
           {"debug k.cu --interactive --html -", "needs the terminal"},
           {"check k.cu --html k.cu", "names a source file"},
           {"check k.cu --html x=x.npy", "a file for the report"},
           {"check k.cu --sarif --exclusive", "a file for the report"},
           {"check k.cu --sarif absent/k.sarif", "cannot write absent/k.sarif"},
           {"check k.cu --sarif out --html ./out", "two outputs"},
           {"check k.cu --sarif - --html -", "--sarif and --html would both write"},
           {"check k.cu --sarif k.sarif --detach", "gpujob report ID"},
           {"get a b", "`b` is one word too many"},
       }) {
    EXPECT_EQ(Type(line), 2) << line;
    EXPECT_THAT(err_, HasSubstr(cause));
    EXPECT_EQ(out_, "");
  }
  EXPECT_THAT(server_.records().specs, testing::IsEmpty());
}

TEST_F(Cli, EachOutcomeHasItsExitCode) {
  for (const auto& [outcome, code] : {std::pair{v1::SUCCEEDED, 0},
                                      {v1::FAILED, 1},
                                      {v1::REJECTED, 2},
                                      {v1::SERVICE_ERROR, 3},
                                      {v1::INTERRUPTED, 3},
                                      {v1::TIMED_OUT, 124},
                                      {v1::CANCELLED, 130}}) {
    result().set_outcome(outcome);
    EXPECT_EQ(Type("run k.cu"), code);
  }
}

TEST_F(Cli, TheUsersFaultOutranksTheServices) {
  result().set_outcome(v1::SERVICE_ERROR);
  result().add_findings()->set_severity(v1::Finding::ERROR);
  EXPECT_EQ(Type("run k.cu"), 1);
}

TEST_F(Cli, JsonComesEvenWhenThereIsNoJob) {
  EXPECT_EQ(Type("run --json --no-such-option"), 2);
  EXPECT_THAT(out_, HasSubstr(R"("outcome": "REJECTED")"));
  server_.Stop();
  EXPECT_EQ(Type("run k.cu --json"), 3);
  EXPECT_THAT(out_, HasSubstr(R"("error": "cannot reach)"));
}

TEST_F(Cli, WhatAJobPrintsComesOnceAndBeforeItsValues) {
  server_.behaviour().events_per_stream = 2;
  result().set_stdout("hello");
  GiveOutput(v1::I8, 2, "\x01\xff");
  EXPECT_EQ(Type("run k.cu --print y"), 0);
  EXPECT_EQ(out_, "hello\ny = 1 -1\n");
  EXPECT_EQ(Type("get job1"), 0);
  EXPECT_EQ(out_, "hello\ny = 1 -1\n");
}

TEST_F(Cli, ALargeArrayGoesUpAndComesBackUnchanged) {
  const std::string data = VariedBytes(2'000'000);
  Write("x.npy", NpyHeader(GiveOutput(v1::F64, data.size() / 8, data)) + data);
  const std::string digest = result().outputs(0).array().content().blob().digest();

  ASSERT_EQ(Type("run k.cu y=x.npy --save y=y.npy --save y=y.bin"), 0) << err_;

  const v1::Array& given = sent().kernels().launches(0).arguments(0).value().array();
  EXPECT_EQ(given.content().blob().digest(), digest);
  EXPECT_TRUE(Read("y.npy") == Read("x.npy"));
  EXPECT_TRUE(Read("y.bin") == data);
}

TEST_F(Cli, BFloat16IsSavedAsFloat32) {
  GiveOutput(v1::BF16, 1, "\x80\x3f");
  ASSERT_EQ(Type("run k.cu --save y=y.npy"), 0);
  EXPECT_THAT(Read("y.npy"), HasSubstr("'<f4'"));
  EXPECT_THAT(Read("y.npy"), testing::EndsWith(std::string("\n\0\0\x80\x3f", 5)));
}

TEST_F(Cli, AnOutputThatDoesNotFitItsShapeReplacesNoFile) {
  GiveOutput(v1::F32, 2, "1234");
  Write("y.npy", "old");
  EXPECT_EQ(Type("run k.cu --save y=y.npy"), 3);
  EXPECT_EQ(Read("y.npy"), "old");
}

TEST_F(Cli, AnOldFileDoesNotPassForTheOutputOfAKernelThatFaulted) {
  result().set_outcome(v1::FAILED);
  result().add_launches();
  EXPECT_EQ(Type("run k.cu --save y=y.npy"), 1);
  EXPECT_THAT(err_, HasSubstr("y.npy was not written"));
}

TEST_F(Cli, FetchSavesWhereTheJobAskedAndGetSavesNothing) {
  GiveOutput(v1::U8, 3, "abc");
  ASSERT_EQ(Type("run k.cu --save y=kept.bin --detach"), 0);
  EXPECT_EQ(out_, "job1\n");
  ASSERT_EQ(Type("get job1"), 0);
  EXPECT_FALSE(std::filesystem::exists("kept.bin"));
  ASSERT_EQ(Type("fetch job1"), 0);
  EXPECT_EQ(Read("kept.bin"), "abc");
}

TEST_F(Cli, APathFromTheServerStaysWithinTheCurrentFolder) {
  GiveOutput(v1::U8, 3, "abc");
  Write("above.bin", "old");
  Write("inner/y.bin", "old");
  std::filesystem::current_path("inner");
  ASSERT_EQ(Type("run ../k.cu --save y=../above.bin --detach"), 0);

  ASSERT_EQ(Type("fetch job1"), 0);

  EXPECT_EQ(Read("../above.bin"), "old");
  EXPECT_EQ(Read("y.bin"), "old");
  EXPECT_EQ(Read("y-2.bin"), "abc");
}

TEST_F(Cli, LsGathersItsRowsFromShortPages) {
  for (int i = 0; i < 23; ++i) ASSERT_EQ(Type("run k.cu --detach"), 0);
  ASSERT_EQ(Type("ls"), 0);
  EXPECT_EQ(std::ranges::count(out_, '\n'), 1 + 20);
  EXPECT_THAT(err_, HasSubstr("--all"));
  ASSERT_EQ(Type("ls --all"), 0);
  EXPECT_EQ(std::ranges::count(out_, '\n'), 1 + 23);
}

}  // namespace
}  // namespace gpujob::cli
