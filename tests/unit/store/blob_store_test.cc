#include "server/store/blob_store.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <chrono>
#include <filesystem>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace gpujob::store {
namespace {

v1::Blob NameOf(const std::string& bytes) {
  v1::Blob blob;
  blob.set_digest(DigestOf(bytes));
  blob.set_size(bytes.size());
  return blob;
}

class Blobs : public testing::Test {
 protected:
  absl::Status Send(const std::string& user, const v1::Blob& blob, uint64_t offset,
                    const std::string& bytes) {
    const auto upload = store_->BeginUpload(user, blob, offset);
    return upload.ok() ? (*upload)->Append(bytes) : upload.status();
  }

  std::string Fetch(const std::string& user, const v1::Blob& blob) {
    return Must(ReadWhole(Must(store_->Read(user, blob)).get()));
  }

  TempFolder folder_;
  std::unique_ptr<BlobStore> store_ = Must(BlobStore::Open(folder_.path() / "blobs"));
  v1::Blob blob_ = NameOf("abcdef");
};

RC_GTEST_FIXTURE_PROP(Blobs, ArriveWholeHoweverOftenTheUploadBreaks,
                      (const std::vector<std::string>& pieces, std::string last)) {
  last += '.';
  std::string bytes;
  for (const std::string& piece : pieces) bytes += piece;
  const v1::Blob blob = NameOf(bytes + last);
  for (const std::string& piece : pieces) {
    RC_ASSERT(Send("ada", blob, store_->ReceivedBytes("ada", blob), piece).ok());
    RC_ASSERT(!store_->Has("ada", blob));
  }
  RC_ASSERT(Send("ada", blob, bytes.size(), last).ok());
  RC_ASSERT(Fetch("ada", blob) == bytes + last);
}

TEST_F(Blobs, MayBeEmpty) {
  EXPECT_THAT(Send("ada", NameOf(""), 0, ""), IsOk());
  EXPECT_EQ(Fetch("ada", NameOf("")), "");
}

TEST_F(Blobs, ResumeFromAnEarlierByteButNotFromALaterOne) {
  ASSERT_THAT(Send("ada", blob_, 0, "abXX"), IsOk());
  EXPECT_THAT(Send("ada", blob_, 5, "f"), FailsWith("only 4 have arrived"));
  EXPECT_THAT(Send("ada", blob_, 2, "cdef"), IsOk());
  EXPECT_EQ(Fetch("ada", blob_), "abcdef");
}

TEST_F(Blobs, AreDroppedWhenTheBytesAreOthers) {
  EXPECT_THAT(Send("ada", blob_, 0, "abcdeX"), FailsWith("did the file change?"));
  EXPECT_THAT(Send("ada", blob_, 0, "abcdefg"), FailsWith("more than its 6 bytes"));
  EXPECT_FALSE(store_->Has("ada", blob_));
  EXPECT_EQ(store_->ReceivedBytes("ada", blob_), 0);
}

TEST_F(Blobs, OfTheTreeFormResumeWithinALeafAndAreDroppedForOneWrongByte) {
  std::string bytes(3 * kLeafBytes, 'a');
  v1::Blob blob = NameOf(bytes);
  const std::string leaf = DigestOf(bytes.substr(0, kLeafBytes));
  blob.set_digest("tree_" + DigestOf(leaf + leaf + leaf));
  constexpr uint64_t kCut = kLeafBytes + 5;
  const auto send = [&] {
    EXPECT_THAT(Send("ada", blob, 0, bytes.substr(0, kCut)), IsOk());
    return Send("ada", blob, store_->ReceivedBytes("ada", blob), bytes.substr(kCut));
  };
  bytes.back() = 'b';
  EXPECT_THAT(send(), FailsWith("did the file change?"));
  bytes.back() = 'a';
  EXPECT_THAT(send(), IsOk());
  EXPECT_TRUE(Fetch("ada", blob) == bytes);
}

TEST_F(Blobs, HaveOneUploadAtATimeForEachUser) {
  const auto open = Must(store_->BeginUpload("ada", blob_, 0));
  EXPECT_EQ(Send("ada", blob_, 0, "abcdef").code(), absl::StatusCode::kAborted);
  EXPECT_THAT(Send("bob", blob_, 0, "abcdef"), IsOk());
}

TEST_F(Blobs, GoToAnotherUploadWhenTheOpenOneFallsSilent) {
  const auto silent = Must(store_->BeginUpload("ada", blob_, 0));
  ASSERT_THAT(silent->Append("abc"), IsOk());
  auto next = store_->BeginUpload("ada", blob_, 3);
  for (; absl::IsAborted(next.status()); next = store_->BeginUpload("ada", blob_, 3)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_TRUE(absl::IsAborted(silent->Append("XXX")));
  EXPECT_THAT(Must(std::move(next))->Append("def"), IsOk());
  EXPECT_EQ(Fetch("ada", blob_), "abcdef");
}

TEST_F(Blobs, WaitLongerForASilentUploadOnlyAfterOneProvesAlive) {
  const auto turn = std::make_shared<Upload::Turn>();
  const std::chrono::seconds usual = turn->patience;
  std::list<Upload> open;
  const auto begin_after = [&](std::chrono::seconds silence) {
    turn->last_heard = std::chrono::steady_clock::now() - silence;
    return open.emplace_back(store_->ShelfOf("ada"), turn, blob_).Begin(0);
  };
  for (int breaks = 0; breaks < 5; ++breaks) ASSERT_THAT(begin_after(usual), IsOk());
  EXPECT_TRUE(absl::IsAborted(open.front().Append("abc")));
  EXPECT_TRUE(absl::IsAborted(begin_after(usual)));
  EXPECT_THAT(begin_after(2 * usual), IsOk());
}

TEST_F(Blobs, StayWithTheirUserWhateverTheName) {
  const std::vector<std::string> users = {"ada", "Ada", "ada/", "ada%2f", "..", "../ada", "drafts"};
  for (const std::string& user : users) {
    EXPECT_TRUE(absl::IsNotFound(store_->Read(user, blob_).status())) << user;
    EXPECT_THAT(Send(user, blob_, 0, "abcdef"), IsOk());
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
}

TEST_F(Blobs, ComeFromDraftsAndOutliveTheStore) {
  for (int time = 0; time < 2; ++time) {
    UniqueFd draft = Must(store_->CreateDraft());
    ASSERT_THAT(WriteAll(draft.get(), "abcdef"), IsOk());
    const std::shared_ptr<Account> account = store_->ShelfOf("ada").account();
    Claim room(account);
    room.SetAside(ChargeFor(6) + 1);
    EXPECT_EQ(Must(store_->Publish("ada", std::move(draft), room)).digest(), blob_.digest());
    EXPECT_EQ(account->set_aside(), 1);
  }
  store_ = Must(BlobStore::Open(folder_.path() / "blobs"));
  EXPECT_EQ(Fetch("ada", blob_), "abcdef");
}

}  // namespace
}  // namespace gpujob::store
