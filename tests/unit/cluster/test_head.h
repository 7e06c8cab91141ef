#pragma once

#include <list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "server/cluster/agent.h"
#include "server/cluster/hub.h"
#include "server/users/agents.h"
#include "tests/unit/cluster/memory_link.h"
#include "tests/unit/jobs/office.h"

namespace gpujob::cluster {

// An Office without devices, a Hub, and agents with MemoryNodes, all on one loop.
class TestHead {
 public:
  static constexpr std::chrono::milliseconds kBeat{10};

  struct Machine {
    Machine(os::EventLoop& loop, v1::NodeInfo info) : node(loop, std::move(info)) {}

    MemoryNode node;
    // The agent's end of its latest link.
    std::shared_ptr<MemoryLink> link;
    std::optional<Agent> agent;
    bool welcomed = false;
    std::optional<absl::Status> ended;
  };

  TestHead() = default;
  TestHead(const TestHead&) = delete;
  TestHead& operator=(const TestHead&) = delete;
  ~TestHead() {
    office.Stop();
    for (Machine& machine : machines_) End(machine);
    hub.Close();
  }

  Machine& Connect(const std::string& account, v1::NodeInfo info = NodeWith({"H100"})) {
    Machine& machine = machines_.emplace_back(office.loop(), std::move(info));
    const auto dial = [this, account, &machine] {
      auto [ours, theirs] = MemoryLink::Pair(office.loop());
      hub.Admit(account, ours);
      return Line{machine.link = theirs};
    };
    machine.agent.emplace(
        office.services(), machine.node,
        Agent::Options{.dial = dial,
                       .ended = [&machine](const auto& status) { machine.ended = status; },
                       .welcomed = [&machine](auto&) { machine.welcomed = true; },
                       .pulse = {kBeat, kNever}});
    office.RunUntil([&] { return machine.welcomed; });
    return machine;
  }

  Machine& ConnectFixed(const std::string& name, v1::NodeInfo info = NodeWith({"H100"})) {
    fixed_.insert(users::AgentAccount(name));
    hub.SetFixedAgents(fixed_);
    return Connect(users::AgentAccount(name), std::move(info));
  }

  void End(Machine& machine) {
    machine.agent->Stop();
    office.RunUntil([&] { return machine.ended.has_value(); });
  }

  v1::Job Get(const std::string& id) {
    v1::GetRequest request;
    request.set_job_id(id);
    return Must(office.Call<v1::GetResponse>(&jobs::Inquiries::Get, jobs::Viewer{"ada"}, request))
        .job();
  }

  v1::Job AwaitPhase(const std::string& id, v1::Phase phase) {
    office.RunUntil([&] { return Get(id).phase() == phase; });
    return Get(id);
  }

  jobs::Office office{{}, v1::NodeInfo()};
  Hub hub{office.services(), office.desk().roll(), {.pulse = {kBeat, 20}}};

 private:
  static constexpr int kNever = 1'000'000;

  std::set<std::string> fixed_;
  std::list<Machine> machines_;
};

}  // namespace gpujob::cluster
