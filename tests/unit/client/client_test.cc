#include "client/lib/client.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "client/lib/connection.h"
#include "common/blob_digest.h"
#include "tests/unit/client/fake_server.h"
#include "tests/unit/client/in_temp_folder.h"

namespace gpujob::client {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

class ClientTest : public InTempFolder {
 protected:
  Client Connect(ConnectOptions options = {}) {
    options.address = server_.address();
    return Must(Client::Connect(std::move(options)));
  }

  FakeServer server_;
};

TEST_F(ClientTest, ABrokenStreamResumesWithEachEventOnce) {
  server_.behaviour().result.set_stdout("one two");
  for (const size_t events_per_stream : {1, 2, 8}) {
    server_.behaviour().events_per_stream = events_per_stream;
    std::vector<uint64_t> sequences;
    const auto note = [&](const v1::Event& event) { sequences.push_back(event.sequence()); };

    EXPECT_EQ(Must(Connect().Run({}, {.on_event = note})).stdout(), "one two");
    EXPECT_THAT(sequences, testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
  }
  EXPECT_EQ(server_.records().specs.size(), 3);
}

TEST(Retry, BelievesInAMissingFileOnlyOfASocket) {
  const auto after_missing_file = [&](const std::string& address) {
    const std::shared_ptr<Connection> connection = Must(Connection::Open({.address = address}));
    const std::stop_token stop;
    return Retry(*connection, stop)
        .After({grpc::UNAVAILABLE,
                "failed to connect to all addresses; last error: No such file or directory"});
  };
  const UniqueFd listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof bound;
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&bound), size), 0);
  ASSERT_EQ(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size), 0);
  EXPECT_THAT(after_missing_file("127.0.0.1:" + std::to_string(ntohs(bound.sin_port))), IsOk());
  EXPECT_THAT(after_missing_file("unix:missing"), FailsWith("there is no such socket"));
}

TEST_F(ClientTest, ALostAnswerDoesNotStartTheJobTwice) {
  server_.behaviour().lost_answers = 2;
  EXPECT_EQ(Must(Connect().Run({})).id(), "job1");
  EXPECT_EQ(server_.records().specs.size(), 1);
}

TEST_F(ClientTest, AStopRequestCancelsTheJob) {
  server_.behaviour().endless = true;
  std::stop_source stop;
  const auto press = [&](const v1::Event&) { stop.request_stop(); };
  EXPECT_EQ(Must(Connect().Run({}, {.on_event = press}, stop.get_token())).outcome(),
            v1::CANCELLED);
}

TEST_F(ClientTest, AStopRequestCancelsAJobWhoseIdNeverArrived) {
  server_.behaviour() = {.endless = true, .lost_answers = 1};
  std::stop_source stop;
  const Client client = Connect({.on_retry = [&](const absl::Status&) {
    stop.request_stop();
    return absl::OkStatus();
  }});
  EXPECT_EQ(Must(client.Run({}, {}, stop.get_token())).outcome(), v1::CANCELLED);
  EXPECT_EQ(server_.records().specs.size(), 1);
}

TEST_F(ClientTest, AStopRequestDoesNotWaitForAServerThatWasNeverThere) {
  server_.Stop();
  std::stop_source stop;
  const Client client = Connect({.wait_for_server = true, .on_retry = [&](const absl::Status&) {
                                   EXPECT_TRUE(stop.request_stop());
                                   return absl::OkStatus();
                                 }});
  EXPECT_TRUE(absl::IsCancelled(client.Run({}, {}, stop.get_token()).status()));
}

TEST_F(ClientTest, StoppingAWatcherLeavesTheJobRunning) {
  server_.behaviour().endless = true;
  const Client client = Connect();
  const std::string id = Must(client.Submit({})).id();
  std::stop_source stop;
  const auto press = [&](const v1::Event&) { stop.request_stop(); };

  EXPECT_TRUE(absl::IsCancelled(client.Watch(id, {.on_event = press}, stop.get_token()).status()));
  EXPECT_EQ(Must(client.Get(id)).outcome(), v1::OUTCOME_UNSPECIFIED);
}

TEST_F(ClientTest, ACallOutlastsARestartOfTheServer) {
  int tries = 0;
  const Client client = Connect({.on_retry = [&](const absl::Status&) {
    if (++tries == 2) server_.Start();
    return absl::OkStatus();
  }});
  const std::string id = Must(client.Submit({})).id();
  server_.Stop();
  EXPECT_EQ(Must(client.Watch(id)).outcome(), v1::SUCCEEDED);
}

TEST_F(ClientTest, PatienceWithALostServerRunsOut) {
  const Client client = Connect({.patience = std::chrono::milliseconds(1)});
  const std::string id = Must(client.Submit({})).id();
  server_.Stop();
  EXPECT_THAT(client.Get(id), FailsWith("lost the server at " + server_.address()));
}

TEST_F(ClientTest, AStreamThatStoodInSilenceHasAllItsPatienceAtTheNextBreak) {
  using namespace std::chrono_literals;
  server_.behaviour().endless = true;
  std::atomic<int> retries = 0;
  const Client client = Connect({.patience = 1s, .on_retry = [&](const absl::Status&) {
                                   ++retries;
                                   return absl::OkStatus();
                                 }});
  const std::string id = Must(client.Submit({})).id();
  const std::jthread outages([&] {
    for (const auto silence : {100ms, 1500ms}) {
      std::this_thread::sleep_for(silence);
      server_.Stop();
      server_.Start();
    }
    EXPECT_THAT(Connect().Cancel(id), IsOk());
  });
  EXPECT_EQ(Must(client.Watch(id)).outcome(), v1::CANCELLED);
  EXPECT_GE(retries, 2);
}

TEST_F(ClientTest, AServerThatNeverAnsweredFailsTheCallButNotTheNextOne) {
  server_.Stop();
  const Client client = Connect();
  EXPECT_THAT(client.Run({}), FailsWith("cannot reach the server at " + server_.address()));
  server_.Start();
  EXPECT_THAT(client.Run({}), IsOk());
}

TEST_F(ClientTest, TheUserGoesWithTheCall) {
  ASSERT_THAT(Connect({.user = "ada"}).Run({}), IsOk());
  EXPECT_EQ(server_.records().last_user, "ada");
  EXPECT_THAT(Client::Connect({.address = server_.address(), .user = "a\nb"}), FailsWith("ASCII"));
}

TEST_F(ClientTest, TheSmallestContentRidesInlineAndTheRestIsUploaded) {
  v1::JobSpec spec;
  for (const size_t size : {kMiB - 10, size_t{100}, 5 * kMiB}) {
    spec.add_files()->mutable_content()->set_data(VariedBytes(size));
  }
  ASSERT_THAT(Connect().Run(spec), IsOk());

  const v1::JobSpec& sent = server_.records().specs.at(0);
  EXPECT_EQ(sent.files(1).content().data(), VariedBytes(100));
  for (const int i : {0, 2}) {
    EXPECT_TRUE(server_.records().blobs.at(sent.files(i).content().blob().digest()) ==
                spec.files(i).content().data());
  }
}

TEST_F(ClientTest, ABrokenUploadResumesAndSendsNothingTwice) {
  server_.behaviour().bytes_per_stream = 2 * kMiB;
  const std::string bytes = VariedBytes((5 * kMiB) + 3);
  const Client client = Connect();

  const v1::Blob blob = Must(client.Upload(bytes));
  ASSERT_THAT(client.Upload(bytes), IsOk());

  EXPECT_EQ(DigestOf(server_.records().blobs.at(blob.digest())), DigestOf(bytes));
  EXPECT_EQ(server_.records().uploaded_bytes, bytes.size());
}

TEST_F(ClientTest, PartOfAFileIsUploaded) {
  Write("f", "0123456789");
  const Client client = Connect();
  EXPECT_EQ(server_.records().blobs.at(Must(client.UploadFile({"f", 2, 5})).digest()), "23456");
  EXPECT_THAT(client.UploadFile({"f", 8, 5}), FailsWith("ends before"));
  EXPECT_THAT(client.UploadFile({"."}), FailsWith("not a regular file"));
}

TEST_F(ClientTest, ABrokenDownloadResumes) {
  server_.behaviour().bytes_per_stream = 200'000;
  const std::string bytes = VariedBytes(kMiB);
  EXPECT_EQ(DigestOf(Must(Connect().Read(server_.Store(bytes)))), DigestOf(bytes));
}

TEST_F(ClientTest, ALargeBlobIsATreeAndOneWrongByteOfItShows) {
  const std::string bytes(kLeastTreeBytes + 1, 'a');
  const Client client = Connect();
  v1::Content content;
  *content.mutable_blob() = Must(client.Upload(bytes));
  EXPECT_EQ(FormOf(content.blob().digest()), DigestForm::kTree);
  EXPECT_TRUE(Must(client.Read(content)) == bytes);
  server_.records().blobs.at(content.blob().digest())[5 * kLeafBytes] = 'b';
  EXPECT_TRUE(absl::IsDataLoss(client.Read(content).status()));
}

TEST_F(ClientTest, ADamagedDownloadLeavesTheOldFile) {
  Write("out.bin", "old");
  const v1::Content content = server_.Store("right");
  for (const char* wrong : {"wrong", "righ", "right!"}) {
    server_.records().blobs.at(content.blob().digest()) = wrong;
    EXPECT_TRUE(absl::IsDataLoss(Connect().DownloadFile(content, "out.bin")));
  }
  EXPECT_EQ(Read("out.bin"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), 1);
}

TEST_F(ClientTest, ADownloadFollowsALinkAndKeepsPermissions) {
  using std::filesystem::perms;
  constexpr perms kOdd = perms::owner_read | perms::owner_write | perms::others_write;
  Write("real", "old");
  std::filesystem::permissions("real", kOdd);
  std::filesystem::create_symlink("real", "link");

  ASSERT_THAT(Connect().DownloadFile(server_.Store("new"), "link"), IsOk());

  EXPECT_EQ(Read("real"), "new");
  EXPECT_EQ(std::filesystem::status("real").permissions(), kOdd);
}

}  // namespace
}  // namespace gpujob::client
