#include <optional>
#include <string>
#include <vector>

#include "tests/unit/jobs/office.h"

namespace gpujob::jobs {
namespace {

class Scheduling : public testing::Test {
 protected:
  v1::Job Get(const std::string& id) {
    v1::GetRequest request;
    request.set_job_id(id);
    return Must(office_.Call<v1::GetResponse>(&Inquiries::Get, Viewer{"ada"}, request)).job();
  }

  v1::Wait AwaitReason(const std::string& id, v1::Wait::Reason reason) {
    office_.RunUntil([&] { return Get(id).wait().reason() == reason; });
    return Get(id).wait();
  }

  void Drain() {
    office_.desk().SetDraining(true);
    office_.desk().AwaitDrain([this](const absl::Status& status) { drained_ = status; });
  }

  v1::DescribeResponse Describe() { return office_.desk().Describe({"ada"}); }

  Office office_;
  std::optional<absl::Status> drained_;
};

TEST_F(Scheduling, AWaitingJobSaysWhereItStandsWhyAndUntilWhen) {
  const std::string holder = office_.Submit(ExclusiveSpin());
  const std::string id = office_.Submit(SpecOf("echo"));
  const v1::Wait wait = AwaitReason(id, v1::Wait::EXCLUSIVE);
  EXPECT_EQ(wait.position(), 1);
  EXPECT_NEAR(wait.latest_start_time().seconds() - Get(holder).create_time().seconds(), 61, 2);
  EXPECT_EQ(office_.Log(id)->all().events().rbegin()->progress().wait().detail(), wait.detail());
  EXPECT_EQ(Describe().usage().unfinished_jobs(), 2);
  EXPECT_GT(Describe().usage().recent_device_seconds(), 0);

  office_.Cancel(holder);
  EXPECT_FALSE(office_.Await(id).has_wait());
}

TEST_F(Scheduling, AJobOverTheQuotaIsRefusedAndARepeatedRequestIsNot) {
  office_.terms().limits.set_queued_jobs(1);
  const std::string id = office_.Submit(SpecOf("spin"), "once");
  const absl::StatusOr<v1::Job> refused = office_.TrySubmit(SpecOf("echo"));
  EXPECT_TRUE(absl::IsOutOfRange(refused.status()));
  EXPECT_THAT(refused, FailsWith("limits.queued_jobs"));
  EXPECT_EQ(office_.Submit(SpecOf("spin"), "once"), id);
  office_.Cancel(id);
  EXPECT_THAT(office_.TrySubmit(SpecOf("echo")), IsOk());
}

TEST_F(Scheduling, ARaisedLimitHoldsForJobsThatWaitAlready) {
  office_.terms().limits.set_gpu_memory_bytes(150);
  office_.Submit(SpecOf("spin"));
  const std::string id = office_.Submit(SpecOf("echo"));
  EXPECT_THAT(AwaitReason(id, v1::Wait::OWN_LIMIT).detail(),
              testing::HasSubstr("limits.gpu_memory_bytes"));
  office_.terms().limits.set_gpu_memory_bytes(200);
  EXPECT_EQ(office_.Await(id).outcome(), v1::SUCCEEDED);
}

TEST_F(Scheduling, AJobWaitsForForeignMemoryAndSaysSo) {
  EXPECT_FALSE(Describe().loads(0).has_foreign_memory_bytes());
  office_.node().SetState("cuda:0", {.foreign_bytes = 950});
  const std::string id = office_.Submit(SpecOf("echo"));
  const v1::Wait wait = AwaitReason(id, v1::Wait::MEMORY);
  EXPECT_THAT(wait.detail(), testing::HasSubstr("processes outside gpujob hold 950 B"));
  EXPECT_FALSE(wait.has_latest_start_time());
  EXPECT_EQ(Describe().loads(0).foreign_memory_bytes(), 950);
  office_.node().SetState("cuda:0", {});
  EXPECT_EQ(office_.Await(id).outcome(), v1::SUCCEEDED);
}

TEST_F(Scheduling, AJobWhoseGpuFailsBeforeItRunsGoesToAnother) {
  for (const char* other : {"H100", "L4"}) {
    Office office({}, NodeWith({"H100", other}));
    office.node().Break("cuda:0");
    const v1::Job job = office.Await(office.Submit(SpecOf("echo")));
    EXPECT_EQ(job.outcome(), v1::SUCCEEDED);
    EXPECT_EQ(job.device().id(), "cuda:1");
    EXPECT_EQ(job.attempts(), 1);
    EXPECT_EQ(office.executed().size(), 1);
  }
}

TEST_F(Scheduling, AJobThatWaitsForABrokenGpuDoesNotHoldUpADrain) {
  office_.node().Break("cuda:0");
  const std::string id = office_.Submit(SpecOf("echo"));
  EXPECT_EQ(AwaitReason(id, v1::Wait::OUT_OF_SERVICE).detail(),
            "cuda:0 is out of service: it is broken");
  Drain();
  office_.RunUntil([&] { return drained_.has_value(); });
  office_.node().SetState("cuda:0", {});
  AwaitReason(id, v1::Wait::DRAINING);
  office_.desk().SetDraining(false);
  EXPECT_EQ(office_.Await(id).attempts(), 1);
}

TEST_F(Scheduling, ADrainLetsBegunJobsFinishAllTheirPassesAndStartsNoOther) {
  v1::JobSpec check = SpecOf("echo");
  check.mutable_check();
  std::shared_ptr<EventLog> begun;
  office_.desk().Run({"ada", check}, [&](const auto& log) { begun = *log; });
  Drain();
  const std::string held = office_.Submit(SpecOf("echo"));
  office_.RunUntil([&] { return drained_.has_value(); });
  EXPECT_THAT(*drained_, IsOk());
  ASSERT_NE(begun->finished_job(), nullptr);
  EXPECT_EQ(begun->finished_job()->outcome(), v1::SUCCEEDED);
  EXPECT_FALSE(AwaitReason(held, v1::Wait::DRAINING).has_latest_start_time());
  EXPECT_EQ(office_.executed().size(), 4);
  EXPECT_TRUE(Describe().draining());
  EXPECT_EQ(Office(office_.folder()).Await(held).outcome(), v1::SUCCEEDED);
}

TEST_F(Scheduling, ResumingEndsADrainThatStillWaits) {
  office_.Submit(SpecOf("spin"));
  Drain();
  const std::string held = office_.Submit(SpecOf("echo"));
  EXPECT_FALSE(drained_.has_value());
  office_.desk().SetDraining(false);
  EXPECT_THAT(drained_.value(), FailsWith("resumed"));
  EXPECT_EQ(office_.Await(held).outcome(), v1::SUCCEEDED);
}

TEST_F(Scheduling, EveryJobOfALongQueueHearsItsPosition) {
  office_.Submit(ExclusiveSpin());
  std::vector<std::shared_ptr<EventLog>> logs;
  for (int i = 0; i < 1000; ++i) {
    office_.desk().Run({"ada", SpecOf("echo")}, [&](const auto& log) { logs.push_back(*log); });
  }
  const auto position = [&](size_t i) {
    return logs.at(i)->all().events().rbegin()->progress().wait().position();
  };
  office_.RunUntil([&] { return position(999) > 0; });
  for (size_t i = 0; i < logs.size(); ++i) ASSERT_EQ(position(i), i + 1);
}

}  // namespace
}  // namespace gpujob::jobs
