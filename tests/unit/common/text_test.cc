#include "common/text.h"

#include <algorithm>
#include <string>
#include <vector>

#include "common/digest.h"
#include "gpujob/v1/finding.pb.h"
#include "tests/support/expect.h"
#include "tests/support/property.h"

namespace gpujob {
namespace {

TEST(Text, OnlyMalformedBytesAreReplaced) {
  EXPECT_EQ(ToValidUtf8("한글 עברית 🙂"), "한글 עברית 🙂");
  EXPECT_EQ(ToValidUtf8("a\xff!"), "a\ufffd!");
  EXPECT_EQ(ToValidUtf8("\xc0\x80"), "\ufffd\ufffd");            // Overlong.
  EXPECT_EQ(ToValidUtf8("\xed\xa0\x80"), "\ufffd\ufffd\ufffd");  // A surrogate.
}

RC_GTEST_PROP(Text, ProtobufTakesAnyPrefixOfAnyRepairedText, (const std::string& bytes)) {
  const std::string text = ToValidUtf8(bytes);
  v1::Finding finding;
  finding.set_message(std::string(Utf8Prefix(text, *rc::gen::inRange<size_t>(0, text.size() + 2))));
  RC_ASSERT(v1::Finding().ParseFromString(finding.SerializeAsString()));
}

RC_GTEST_PROP(Text, EscapedTextCannotSteerATerminal, (const std::string& bytes)) {
  RC_ASSERT(std::ranges::none_of(EscapeControls(bytes), [](unsigned char c) {
    return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f;
  }));
}

TEST(Text, SizesAndCountsReadNaturally) {
  EXPECT_EQ(FormatBytes(512), "512 B");
  EXPECT_EQ(FormatBytes(49152), "48 KiB");
  EXPECT_EQ(FormatBytes(uint64_t{3} << 29), "1.5 GiB");
  EXPECT_EQ(CountOf(1, "error"), "1 error");
  EXPECT_EQ(CountOf(0, "error"), "0 errors");
}

TEST(Text, OnlyACloseWordIsSuggested) {
  const std::vector<std::string> words = {"alpha", "output", "n"};
  EXPECT_EQ(NearestWord("ouptut", words), "output");
  EXPECT_EQ(NearestWord("stride", words), std::nullopt);
}

TEST(Digest, IsSha256) {
  EXPECT_EQ(DigestOf("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace gpujob
