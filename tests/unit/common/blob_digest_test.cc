#include "common/blob_digest.h"

#include <vector>

#include "tests/support/expect.h"

namespace gpujob {
namespace {

std::string Cycling(uint64_t size) {
  std::string bytes;
  for (int i = 0; i < 251; ++i) bytes += static_cast<char>(i);
  while (bytes.size() < size) bytes += bytes;
  return bytes.substr(0, size);
}

std::string TreeOf(std::string_view bytes) {
  const auto read = [bytes](uint64_t offset, size_t size, std::string& chunk) {
    chunk = bytes.substr(offset, size);
    return absl::OkStatus();
  };
  return Must(BlobDigestOf(DigestForm::kTree, bytes.size(), read));
}

TEST(BlobDigest, OfATreeIsAsTheApiDefinesIt) {
  // From Python's hashlib.
  EXPECT_EQ(TreeOf(Cycling((5 * kLeafBytes / 2) + 1)),
            "tree_c608de30805c332c25d1f5efd6274add362795c7217a1d472805c4b96a415363");
  EXPECT_EQ(TreeOf(""), "tree_" + DigestOf(""));
}

TEST(BlobDigest, IsTheSameHoweverTheBytesAreCut) {
  const std::vector<std::vector<uint64_t>> cuts = {
      {kLeafBytes}, {3 * kLeafBytes}, {kLeafBytes + 1}, {1, kLeafBytes - 1, 2 * kLeafBytes}};
  for (const uint64_t size : {uint64_t{0}, kLeafBytes, (11 * kLeafBytes) + 7}) {
    const std::string bytes = Cycling(size);
    for (const std::vector<uint64_t>& pieces : cuts) {
      BlobHasher tree(DigestForm::kTree);
      BlobHasher plain(DigestForm::kPlain);
      for (uint64_t at = 0, i = 0; at < size; at += pieces[i++ % pieces.size()]) {
        const auto piece = std::string_view(bytes).substr(at, pieces[i % pieces.size()]);
        tree.Add(piece);
        plain.Add(piece);
      }
      EXPECT_EQ(tree.Finish(), TreeOf(bytes));
      EXPECT_EQ(plain.Finish(), DigestOf(bytes));
    }
  }
}

TEST(BlobDigest, FailsIfAnyOneReadDoes) {
  for (const DigestForm form : {DigestForm::kPlain, DigestForm::kTree}) {
    for (uint64_t bad = 0; bad < 4; ++bad) {
      const auto read = [bad](uint64_t offset, size_t size, std::string& chunk) {
        chunk.resize(size);
        return offset == bad * kLeafBytes ? absl::DataLossError("unreadable") : absl::OkStatus();
      };
      EXPECT_THAT(BlobDigestOf(form, 4 * kLeafBytes, read), FailsWith("unreadable"));
    }
  }
}

TEST(BlobDigest, HasTwoFormsAndNeitherIsAPath) {
  const std::string plain = DigestOf("");
  EXPECT_TRUE(IsDigest(plain));
  EXPECT_TRUE(IsDigest("tree_" + plain));
  for (const std::string& text : {"../" + plain.substr(3), "tree_../" + plain.substr(3),
                                  "tree_" + plain.substr(5), "tree_tree_" + plain}) {
    EXPECT_FALSE(IsDigest(text)) << text;
  }
}

}  // namespace
}  // namespace gpujob
