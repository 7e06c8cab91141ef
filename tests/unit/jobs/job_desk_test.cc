#include "server/jobs/job_desk.h"

#include <filesystem>
#include <memory>
#include <string>

#include "server/limits/fixed.h"
#include "tests/support/messages.h"
#include "tests/unit/jobs/office.h"

namespace gpujob::jobs {
namespace {

using testing::HasSubstr;

class Desk : public testing::Test {
 protected:
  v1::Job Run(const v1::JobSpec& spec) { return office_.Await(office_.Submit(spec)); }

  // Before the loop has had a turn, and so before the job's commit.
  std::shared_ptr<EventLog> Follow(const v1::JobSpec& spec) {
    return Must(office_.Call<std::shared_ptr<EventLog>>(&JobDesk::Run, Submission{"ada", spec}));
  }

  // Makes the store refuse one kind of write, as a full disk would.
  void Refuse(const std::string& write) {
    Tamper("CREATE TRIGGER full BEFORE " + write + " BEGIN SELECT RAISE(ABORT, 'no room'); END");
  }
  void Tamper(const std::string& sql) {
    ASSERT_THAT(Must(store::Database::Open(office_.folder() / "jobs.db"))->RunScript(sql), IsOk());
  }

  Office office_;
};

TEST_F(Desk, ARepeatedRequestGetsItsJobWhenANewOneFindsNoRoom) {
  const std::string id = office_.Submit(ExclusiveSpin(), "request");
  office_.terms().limits.set_storage_bytes(ExclusiveSpin().ByteSizeLong() + 1);
  EXPECT_THAT(office_.TrySubmit(ExclusiveSpin()), FailsWith("(storage_bytes)"));
  EXPECT_EQ(office_.Submit(ExclusiveSpin(), "request"), id);
  office_.Cancel(id);
  EXPECT_THAT(office_.TrySubmit(ExclusiveSpin()), IsOk());
}

TEST_F(Desk, RefusesMoreBytesOfUnfinishedSpecsUntilOneEnds) {
  constexpr uint64_t kJobs = 32;
  constexpr uint64_t kEach = limits::kUnfinishedSpecBytes.most / kJobs;
  office_.terms().limits.set_inline_bytes(kEach);
  v1::JobSpec spec = SpecOf("slow compile");
  v1::File& header = *spec.add_files();
  header.set_path("table.h");
  std::string& text = *header.mutable_content()->mutable_data();
  text.resize(kEach, ' ');
  text.resize(kEach - (spec.ByteSizeLong() - kEach));
  ASSERT_EQ(spec.ByteSizeLong(), kEach);
  const std::string finished = Run(SpecOf("echo")).id();
  std::string last;
  for (uint64_t i = 0; i < kJobs; ++i) last = office_.Submit(spec);

  const uint64_t roomy = office_.terms().limits.storage_bytes();
  office_.terms().limits.set_storage_bytes(kEach * (kJobs + 1));
  EXPECT_THAT(office_.TrySubmit(SpecOf("echo")), FailsWith("(unfinished_spec_bytes)"));
  EXPECT_TRUE(absl::IsOutOfRange(office_.TrySubmit(spec).status()));
  EXPECT_EQ(office_.Await(finished).outcome(), v1::SUCCEEDED) << "a refused job removes none";
  office_.terms().limits.set_storage_bytes(roomy);
  office_.Cancel(last);
  EXPECT_THAT(office_.TrySubmit(spec), IsOk());
}

TEST_F(Desk, KeepsTheKindsOfFailureApart) {
  EXPECT_EQ(Run(SpecOf("echo")).outcome(), v1::SUCCEEDED);
  EXPECT_EQ(Run(SpecOf("syntax error")).outcome(), v1::FAILED);
  EXPECT_EQ(Run(SpecOf("bad argument")).outcome(), v1::REJECTED);
  EXPECT_EQ(Run(SpecOf("time out")).outcome(), v1::TIMED_OUT);
  const v1::Job crashed = Run(SpecOf("crash"));
  EXPECT_EQ(crashed.outcome(), v1::SERVICE_ERROR);
  EXPECT_EQ(crashed.error(), "the worker died");
  EXPECT_EQ(crashed.checks(0).status(), v1::Check::CUT_SHORT);

  v1::JobSpec elsewhere = SpecOf("echo");
  elsewhere.mutable_placement()->set_device("cuda:7");
  EXPECT_EQ(Run(elsewhere).outcome(), v1::REJECTED);
}

TEST_F(Desk, TellsTheNodeWhosePassItIsAndItsLimits) {
  office_.terms().limits.set_gpu_memory_bytes(500);
  office_.terms().limits.set_host_memory_bytes(700);
  const v1::Job job = Run(SpecOf("echo"));
  EXPECT_EQ(job.title(), "k.cu");
  EXPECT_EQ(job.device().id(), "cuda:0");
  ASSERT_EQ(office_.executed().size(), 1);
  const internal::Pass& pass = office_.executed()[0];
  EXPECT_EQ(pass.user(), "ada");
  EXPECT_EQ(pass.job_id(), job.id());
  EXPECT_EQ(pass.target().model(), "H100");
  EXPECT_EQ(pass.spec().limits().timeout_seconds(), 60);
  EXPECT_EQ(pass.gpu_memory_bytes(), 500);
  EXPECT_EQ(pass.host_memory_bytes(), 700);
}

TEST_F(Desk, CancelsAtEveryStageAndLetsTheNextJobRun) {
  const std::string running = office_.Submit(ExclusiveSpin());
  const std::string compiling = office_.Submit(SpecOf("slow compile"));
  const std::string queued = office_.Submit(SpecOf("echo"));
  const std::string next = office_.Submit(SpecOf("echo"));
  const std::shared_ptr<EventLog> log = office_.Log(next);
  const auto position = [&] { return log->all().events().rbegin()->progress().queue_position(); };
  office_.RunUntil([&] { return position() == 2; });

  EXPECT_EQ(office_.Cancel(compiling).outcome(), v1::CANCELLED);
  EXPECT_EQ(office_.Cancel(queued).attempts(), 0);
  office_.RunUntil([&] { return position() == 1; });
  EXPECT_EQ(office_.Cancel(running).outcome(), v1::CANCELLED);
  EXPECT_GT(office_.Await(next).timings().queue_ms(), 0);
  EXPECT_EQ(office_.Cancel(next).outcome(), v1::SUCCEEDED);
  EXPECT_TRUE(office_.desk().idle());
}

TEST_F(Desk, StartsOneJobForARequestIdEvenAcrossARestart) {
  const std::string id = office_.Submit(SpecOf("spin"), "once");
  EXPECT_EQ(office_.Submit(SpecOf("spin"), "once"), id);
  office_.Cancel(id);
  EXPECT_EQ(office_.Submit(SpecOf("spin"), "once"), id);
  EXPECT_EQ(Office(office_.folder()).Submit(SpecOf("spin"), "once"), id);
  EXPECT_EQ(office_.executed().size(), 1);
}

TEST_F(Desk, HasCommittedAJobByTheTimeItsIdShows) {
  const auto log = Follow(SpecOf("slow compile"));
  EXPECT_FALSE(log->HasEventsAfter(0));
  office_.RunUntil([&] { return log->HasEventsAfter(0); });
  const std::string id = log->Read(0, 0)[0].accepted().job_id();
  EXPECT_EQ(Office(office_.folder()).Cancel(id).outcome(), v1::CANCELLED);
}

TEST_F(Desk, RunsNoJobThatItCannotRecord) {
  Refuse("INSERT ON jobs");
  EXPECT_THAT(office_.TrySubmit(SpecOf("echo"), "once"), FailsWith("state folder: no room"));
  EXPECT_TRUE(office_.executed().empty());
  Tamper("DROP TRIGGER full");
  EXPECT_EQ(office_.Await(office_.Submit(SpecOf("echo"), "once")).outcome(), v1::SUCCEEDED);
}

TEST_F(Desk, PromisesNoJobThatItCannotRecordAsItStops) {
  office_.Submit(ExclusiveSpin());
  Refuse("INSERT ON jobs");
  const auto log = Follow(SpecOf("echo"));
  office_.Stop();
  EXPECT_THAT(log->failure(), FailsWith("state folder: no room"));
  EXPECT_FALSE(log->HasEventsAfter(0));
}

TEST_F(Desk, KeepsAJobThatItWasRecordingAsItStopped) {
  office_.Submit(ExclusiveSpin());
  const auto log = Follow(SpecOf("echo"));
  office_.Stop();
  const std::string id = log->Read(0, 0)[0].accepted().job_id();
  EXPECT_THAT(log->failure(), FailsWith("job " + id + " goes on when it is back"));
  EXPECT_EQ(Office(office_.folder()).Await(id).outcome(), v1::SUCCEEDED);
}

TEST_F(Desk, ServesAResultThatItCannotStoreAndStoresItLater) {
  const std::string id = office_.Submit(SpecOf("spin so far"));
  Refuse("INSERT ON logs");
  EXPECT_EQ(office_.Cancel(id).stdout(), "so far");
  Tamper("DROP TRIGGER full");
  office_.RunUntil([&] { return office_.desk().idle(); });
  EXPECT_EQ(Office(office_.folder()).Await(id).stdout(), "so far");
}

// The jobs stay unfinished, and so in memory: a read of the store during a checkpoint would put the
// log's restart off until the next.
TEST_F(Desk, KeepsItsWriteAheadLogBounded) {
  v1::JobSpec large = SpecOf("slow compile");
  large.add_files()->set_path("large.h");
  large.mutable_files(1)->mutable_content()->set_data(std::string(size_t{1} << 20, ' '));
  for (int job = 0; job < 100; ++job) office_.Submit(large);
  EXPECT_LT(file_size(office_.folder() / "jobs.db-wal"), 50 << 20);
}

TEST_F(Desk, KeepsAResultThatWasBeingStoredWhenItStopped) {
  v1::JobSpec spec = SpecOf("slow store");
  const std::string once = office_.Submit(spec);
  spec.mutable_limits()->set_retries(1);
  const std::string retriable = office_.Submit(spec);
  office_.RunUntil([&] { return office_.executed().size() == 2; });
  office_.Stop();

  Office second(office_.folder());
  EXPECT_EQ(second.Await(once).outcome(), v1::SUCCEEDED);
  EXPECT_EQ(second.Await(retriable).outcome(), v1::SUCCEEDED);
  EXPECT_TRUE(second.executed().empty());
}

TEST_F(Desk, FinishesASweepWhoseLastPointNeedsNoDeviceWhileItStops) {
  v1::JobSpec spec = SpecOf("slow store");
  spec.mutable_kernels()->mutable_launches(0)->set_block(0, "64/N");
  *spec.mutable_sweep() = FromText<v1::Sweep>(R"(axes { name: "N" values: ["1", "0"] })");
  const std::string id = office_.Submit(spec);
  office_.RunUntil([&] { return office_.executed().size() == 1; });
  office_.Stop();

  Office second(office_.folder());
  const v1::Job job = second.Await(id);
  ASSERT_EQ(job.sweep().points_size(), 2);
  EXPECT_EQ(job.sweep().points(1).status(), v1::SweepPoint::SKIPPED);
  EXPECT_TRUE(second.executed().empty());
}

TEST_F(Desk, FitsAJobAndItsSpecInOneMessage) {
  const std::string bulk(DefaultLimits().inline_bytes() - 10, 'x');
  v1::JobSpec echo = SpecOf("echo");
  v1::Value& value = *echo.mutable_kernels()->add_buffers()->mutable_value();
  value.mutable_array()->mutable_content()->set_data(bulk);
  const auto get_with_spec = [&](const v1::JobSpec& spec) {
    v1::GetRequest request;
    request.set_job_id(Run(spec).id());
    request.set_include_spec(true);
    const auto response =
        Must(office_.Call<v1::GetResponse>(&Inquiries::Get, Viewer{"ada"}, request));
    EXPECT_LE(response.ByteSizeLong(), kMessageBytes);
    EXPECT_EQ(response.spec().ByteSizeLong(), spec.ByteSizeLong());
    return response.job();
  };
  EXPECT_TRUE(get_with_spec(SpecOf("print " + bulk)).stdout_cut());
  EXPECT_THAT(get_with_spec(echo).notes(), testing::ElementsAre(HasSubstr("did not fit")));
}

TEST_F(Desk, FitsARunningJobInOneMessage) {
  v1::GetRequest request;
  request.set_job_id(office_.Submit(SpecOf("spin and flood")));
  office_.RunUntil([&] { return !office_.executed().empty(); });
  const auto response =
      Must(office_.Call<v1::GetResponse>(&Inquiries::Get, Viewer{"ada"}, request));
  EXPECT_EQ(response.job().phase(), v1::RUNNING);
  EXPECT_LE(response.ByteSizeLong(), kMessageBytes);
  EXPECT_TRUE(response.job().stdout_cut());
}

TEST(Stopping, AtAnyTurnOfTheLoopCostsNoJobThatHasNotRun) {
  for (int turns = 0; turns < 8; ++turns) {
    SCOPED_TRACE(turns);
    Office first;
    const auto log = Must(
        first.Call<std::shared_ptr<EventLog>>(&JobDesk::Run, Submission{"ada", SpecOf("echo")}));
    for (int turn = 0; turn < turns; ++turn) {
      first.loop().Stop();
      first.loop().Run();
    }
    first.Stop();

    Office second(first.folder());
    const v1::Job job = second.Await(log->Read(0, 0)[0].accepted().job_id());
    EXPECT_EQ(job.outcome(), v1::SUCCEEDED);
    EXPECT_EQ(job.attempts(), 1);
    EXPECT_EQ(first.executed().size() + second.executed().size(), 1);
  }
}

TEST_F(Desk, RefusesJobsOnceItIsStopping) {
  office_.Stop();
  EXPECT_TRUE(absl::IsUnavailable(office_.TrySubmit(SpecOf("echo")).status()));
}

// The parameter is whether the first server stops in good order.
class Restart : public testing::TestWithParam<bool> {
 protected:
  std::filesystem::path EndFirst() {
    if (GetParam()) first_.Stop();
    return first_.folder();
  }

  Office first_;
};

TEST_P(Restart, InterruptsWhatRanAndRunsWhatWaited) {
  const std::string finished = first_.Await(first_.Submit(SpecOf("print hello"))).id();
  const std::string running = first_.Submit(ExclusiveSpin());
  const std::string queued = first_.Submit(SpecOf("echo"));

  Office second(EndFirst());
  EXPECT_EQ(second.Await(finished).stdout(), "hello");
  EXPECT_EQ(second.Await(running).outcome(), v1::INTERRUPTED);
  EXPECT_EQ(second.Await(queued).outcome(), v1::SUCCEEDED);
  ASSERT_EQ(second.executed().size(), 1);
  EXPECT_EQ(second.executed()[0].attempt(), 1);
}

TEST_P(Restart, RetriesAJobThatAskedAndItsWatcherMissesNothing) {
  const std::string id = first_.Submit(ExclusiveSpin(/*retries=*/1));
  const uint64_t seen = first_.Log(id)->Read(0, SIZE_MAX).rbegin()->sequence();

  Office second(EndFirst());
  const v1::Job job = second.Await(id);
  EXPECT_EQ(job.outcome(), v1::SUCCEEDED);
  EXPECT_EQ(job.attempts(), 2);
  EXPECT_THAT(second.Log(id)->Read(seen, 0)[0].note(), HasSubstr("attempt 2 of 2"));
  EXPECT_EQ(second.Log(id)->Read(seen, SIZE_MAX)[1].progress().attempt(), 2);
}

INSTANTIATE_TEST_SUITE_P(, Restart, testing::Bool(),
                         [](const auto& clean) { return clean.param ? "stop" : "kill"; });

}  // namespace
}  // namespace gpujob::jobs
