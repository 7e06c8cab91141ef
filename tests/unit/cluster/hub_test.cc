// Agents with GPUs, which CI does not have.

#include <map>
#include <string>
#include <vector>

#include "server/cluster/foresight.h"
#include "tests/support/messages.h"
#include "tests/support/mutation.h"
#include "tests/support/property.h"
#include "tests/unit/cluster/test_head.h"

namespace gpujob::cluster {
namespace {

using testing::HasSubstr;

v1::JobSpec On(const std::string& device, v1::JobSpec spec = SpecOf("echo")) {
  spec.mutable_placement()->set_device(device);
  return spec;
}

class Agents : public testing::Test {
 protected:
  v1::Job Run(const v1::JobSpec& spec) { return head_.office.Await(head_.office.Submit(spec)); }

  TestHead head_;
};

TEST_F(Agents, GetJobsByModelAndById) {
  head_.ConnectFixed("a");
  head_.ConnectFixed("b", NodeWith({"L4", "L4"}));
  EXPECT_EQ(Run(On("l4")).device().id(), "b/cuda:0");
  EXPECT_EQ(Run(On("b/cuda:1")).device().id(), "b/cuda:1");
  EXPECT_EQ(Run(On("H100")).device().id(), "a/cuda:0");
  EXPECT_THAT(Run(On("cuda:0")).error(), HasSubstr("it has a/cuda:0 (H100), a/cpu, b/cuda:0"));
}

TEST_F(Agents, GetOnlyThePassesThatTheyHaveTheToolsFor) {
  v1::NodeInfo lacking = NodeWith({"H100"});
  *lacking.add_tools() = FromText<v1::Tool>("name: 'racecheck' problem: 'it is not installed'");
  const TestHead::Machine& without = head_.ConnectFixed("a", lacking);
  head_.ConnectFixed("b");
  v1::JobSpec check = SpecOf("echo");
  check.mutable_check()->add_tools("racecheck");
  const std::string holder = head_.office.Submit(On("b/cuda:0", jobs::ExclusiveSpin()));
  head_.AwaitPhase(holder, v1::RUNNING);
  const std::string id = head_.office.Submit(check);
  head_.office.RunUntil([&] { return head_.Get(id).has_wait(); });
  head_.office.Cancel(holder);
  EXPECT_EQ(head_.office.Await(id).outcome(), v1::SUCCEEDED);
  for (const internal::Pass& pass : without.node.executed())
    EXPECT_NE(pass.target().tool(), internal::RACECHECK);
}

TEST_F(Agents, CarryADebuggersConversation) {
  head_.ConnectFixed("a");
  const std::string id = head_.office.Submit(InteractiveSpec());
  for (const char* command : {"bt", "quit"}) {
    v1::DebuggerInput input;
    input.set_command(command);
    ASSERT_THAT(head_.office.desk().SendInput("ada", id, input), IsOk());
  }
  EXPECT_EQ(head_.office.Await(id).outcome(), v1::SUCCEEDED);
  EXPECT_THAT(head_.office.Log(id)->all().DebugString(), HasSubstr("did bt"));
}

TEST_F(Agents, PassOnReadingsAndTheStateOfTheirDevices) {
  TestHead::Machine& machine = head_.ConnectFixed("a");
  const std::string id = head_.office.Submit(SpecOf("spin hot"));
  head_.office.RunUntil([&] { return head_.Get(id).gpu_use().peak_power_watts() == 300; });
  machine.node.vitals().readings["cuda:0"].set_power_watts(70);
  machine.node.SetState("cuda:0", {.problem = "it is broken"});
  const auto shown = [&] { return head_.office.desk().board().Survey({}).nodes.back(); };
  head_.office.RunUntil([&] { return shown().loads[0].problem() == "it is broken"; });
  EXPECT_EQ(shown().vitals.readings.at("a/cuda:0").power_watts(), 70);
}

TEST_F(Agents, AreWaitedForWhileTheyAreKnownToHaveWhatAJobWants) {
  head_.ConnectFixed("a");
  head_.End(head_.ConnectFixed("b", NodeWith({"L4"})));
  head_.office.RunUntil([&] { return head_.hub.NodeOf("agent:b") == nullptr; });
  EXPECT_EQ(Run(On("A100")).outcome(), v1::REJECTED);
  const std::string id = head_.office.Submit(On("L4"));
  EXPECT_EQ(head_.Get(id).wait().detail(),
            "no node with `L4` is connected; the agent b is not connected");
  head_.ConnectFixed("b", NodeWith({"L4"}));
  EXPECT_EQ(head_.office.Await(id).outcome(), v1::SUCCEEDED);
}

TEST_F(Agents, WithTheSameTokenReplaceEachOther) {
  const TestHead::Machine& first = head_.ConnectFixed("a");
  head_.ConnectFixed("a");
  head_.office.RunUntil([&] { return first.ended.has_value(); });
  EXPECT_THAT(*first.ended, FailsWith("the same token"));
  EXPECT_EQ(Run(SpecOf("echo")).outcome(), v1::SUCCEEDED);
}

TEST_F(Agents, ThatFallSilentWhileCompilingCostAJobNoAttempt) {
  head_.ConnectFixed("a").link->cut = true;
  const std::string id = head_.office.Submit(SpecOf("echo"));
  head_.ConnectFixed("b");
  const v1::Job job = head_.office.Await(id);
  EXPECT_EQ(job.outcome(), v1::SUCCEEDED);
  EXPECT_EQ(job.attempts(), 1);
}

TEST_F(Agents, RunARepeatedJobBeforeTheyHaveAnswered) {
  TestHead::Machine& machine = head_.ConnectFixed("a");
  const auto with_input = [](const std::string& bytes) {
    v1::JobSpec spec = SpecOf("echo");
    *spec.mutable_kernels()->add_buffers() = FromText<v1::Buffer>(
        "name: 'x' value { array { type: U8 shape: 1 content { data: '" + bytes + "' } } }");
    return spec;
  };
  EXPECT_EQ(Run(with_input("1")).outputs(0).array().content().data(), "1");
  EXPECT_EQ(Run(with_input("2")).outputs(0).array().content().data(), "2");
  machine.link->cut = true;
  const std::string id = head_.office.Submit(with_input("3"));
  EXPECT_EQ(head_.office.Await(id).outcome(), v1::INTERRUPTED);
  EXPECT_EQ(machine.node.executed().size(), 3);
}

TEST_F(Agents, ThatMustCompileARepeatedJobAgainLeaveItsDeviceToOthers) {
  TestHead::Machine& machine = head_.ConnectFixed("a");
  v1::JobSpec exclusive = SpecOf("echo");
  exclusive.mutable_placement()->set_exclusive(true);
  Run(exclusive);
  const std::string holder = head_.office.Submit(jobs::ExclusiveSpin());
  head_.AwaitPhase(holder, v1::RUNNING);
  const std::string repeated = head_.office.Submit(exclusive);
  const std::string behind = head_.office.Submit(SpecOf("print hello"));
  head_.AwaitPhase(behind, v1::QUEUED);

  machine.node.StallCompilers();
  head_.office.Cancel(holder);
  EXPECT_EQ(head_.office.Await(behind).outcome(), v1::SUCCEEDED);
  EXPECT_NE(head_.Get(repeated).phase(), v1::FINISHED);
  EXPECT_EQ(head_.Get(repeated).attempts(), 0);
}

TEST_F(Agents, RunNoRepeatedJobInLessMemoryThanItNeedsNow) {
  TestHead::Machine& machine = head_.ConnectFixed("a");
  Run(SpecOf("echo"));
  const std::string holder = head_.office.Submit(SpecOf("spin along"));
  head_.AwaitPhase(holder, v1::RUNNING);
  machine.node.SetPassBytes(1000);
  const std::string id = head_.office.Submit(SpecOf("echo"));
  head_.office.RunUntil([&] { return head_.Get(id).has_wait(); });
  EXPECT_EQ(machine.node.executed().size(), 2);
  head_.office.Cancel(holder);
  EXPECT_EQ(head_.office.Await(id).attempts(), 1);
  EXPECT_EQ(machine.node.executed().size(), 3);
}

TEST(Shapes, DifferWithTheSizeOfRawBytesButNotWithWhatTheyAre) {
  const auto shape = [](const std::string& content) {
    return Foresight::ShapeOf(FromText<internal::Pass>(
        "spec { kernels { buffers { value { array { content { " + content + " } } } } } }"));
  };
  EXPECT_EQ(shape("data: 'ab'"), shape("data: 'cd'"));
  EXPECT_NE(shape("data: 'ab'"), shape("data: 'abc'"));
  EXPECT_NE(shape("blob { size: 7 }"), shape("blob { size: 8 }"));
}

TEST_F(Agents, ThatHaveMissedABeatCostARepeatedJobNoAttempt) {
  TestHead::Machine& machine = head_.ConnectFixed("a");
  Run(SpecOf("echo"));
  machine.link->cut = true;
  const auto cut_at = os::Clock::now();
  head_.office.RunUntil([&] { return os::Clock::now() - cut_at > 5 * TestHead::kBeat; });
  const std::string id = head_.office.Submit(SpecOf("echo"));
  head_.ConnectFixed("b");
  EXPECT_EQ(head_.office.Await(id).outcome(), v1::SUCCEEDED);
  EXPECT_EQ(machine.node.executed().size(), 1);
}

TEST_F(Agents, ThatAreLostWhileAJobMovesToThemCostItNoAttempt) {
  head_.ConnectFixed("a");
  head_.AwaitPhase(head_.office.Submit(jobs::ExclusiveSpin()), v1::RUNNING);
  TestHead::Machine& other = head_.ConnectFixed("b");
  other.node.SetState("cuda:0", {.problem = "not yet"});
  head_.office.RunUntil(
      [&] { return !head_.office.desk().Describe({"ada"}).loads(2).problem().empty(); });
  const std::string id = head_.office.Submit(SpecOf("echo"));
  head_.AwaitPhase(id, v1::QUEUED);
  other.link->deaf = true;
  other.node.SetState("cuda:0", {});
  head_.office.RunUntil([&] { return head_.Get(id).attempts() == 1; });
  head_.End(other);
  head_.office.RunUntil([&] { return head_.Get(id).has_wait(); });
  EXPECT_EQ(head_.Get(id).attempts(), 0);
}

TEST(Losses, AtAnyMomentEndEveryJobAndStartNoAttemptTwice) {
  EXPECT_TRUE(rc::check([] {
    TestHead head;
    std::vector<TestHead::Machine*> all;
    std::map<std::string, TestHead::Machine*> here;
    const auto replace = [&](const std::string& name) {
      if (here.contains(name)) head.End(*here[name]);
      head.office.RunUntil([&] { return head.hub.NodeOf(users::AgentAccount(name)) == nullptr; });
      here[name] = all.emplace_back(&head.ConnectFixed(name));
    };
    replace("a");
    std::map<std::string, uint32_t> retries;
    for (size_t steps = 1 + AnyBelow(8); steps > 0; --steps) {
      if (AnyBelow(4) == 0) {
        replace(AnyBelow(2) == 0 ? "a" : "b");
        continue;
      }
      v1::JobSpec spec = SpecOf(AnyBelow(2) == 0 ? "echo" : "spin");
      spec.mutable_limits()->set_retries(AnyBelow(2));
      retries[head.office.Submit(spec)] = spec.limits().retries();
    }
    // A first attempt spins until its node goes.
    for (size_t round = 0; !head.office.desk().idle(); ++round) replace(round % 2 == 0 ? "a" : "b");

    std::map<std::pair<std::string, uint32_t>, int> starts;
    for (const TestHead::Machine* machine : all) {
      for (const internal::Pass& pass : machine->node.executed())
        RC_ASSERT((++starts[{pass.job_id(), pass.attempt()}]) == 1);
    }
    for (const auto& [id, allowed] : retries) {
      const v1::Job job = head.Get(id);
      RC_ASSERT(job.attempts() <= allowed + 1);
      RC_ASSERT(job.outcome() == v1::SUCCEEDED ||
                (job.outcome() == v1::INTERRUPTED && job.attempts() == allowed + 1));
    }
  }));
}

}  // namespace
}  // namespace gpujob::cluster
