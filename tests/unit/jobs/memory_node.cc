#include "tests/unit/jobs/memory_node.h"

#include <utility>

#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/findings/kinds.h"

namespace gpujob {

v1::NodeInfo NodeWith(const std::vector<std::string>& models) {
  v1::NodeInfo node;
  const auto add = [&](const std::string& id, v1::Device::Kind kind, const std::string& name) {
    v1::Device& device = *node.add_devices();
    device.set_id(id);
    device.set_kind(kind);
    device.set_name(name);
    device.set_job_memory_bytes(1000);
    device.set_slots(2);
  };
  for (const std::string& model : models) {
    add("cuda:" + std::to_string(node.devices_size()), v1::Device::CUDA, model);
  }
  add("cpu", v1::Device::CPU, "cpu (emulation)");
  return node;
}

v1::JobSpec SpecOf(const std::string& source) {
  v1::JobSpec spec;
  v1::File& file = *spec.add_files();
  file.set_path("src/k.cu");
  file.mutable_content()->set_data(source);
  spec.mutable_kernels()->set_source(file.path());
  spec.mutable_kernels()->add_launches()->add_block("1");
  return spec;
}

v1::JobSpec InteractiveSpec() {
  v1::JobSpec spec = SpecOf("converse");
  spec.mutable_debug()->set_interactive(true);
  return spec;
}

template <typename T>
void MemoryNode::AwaitStop(const std::stop_token& stop, node::Done<T> done) {
  awaiting_stop_.push_back(
      std::make_unique<StopCallback>(stop, [this, done = std::move(done)]() mutable {
        loop_.Post([done = std::exchange(done, nullptr)] { done(absl::CancelledError()); });
      }));
}

class MemoryNode::Script final : public node::Executable {
 public:
  Script(MemoryNode& node, internal::Pass pass) : node_(node), pass_(std::move(pass)) {}

  node::MemoryNeed Memory() const override { return {.bytes = node_.pass_bytes_}; }

  void Execute(const std::string& device_id, node::PassIo& io, std::stop_token stop,
               node::Done<internal::PassResult> done) override {
    if (node_.broken_.erase(device_id) > 0) {
      node_.SetState(device_id, {.problem = "it is broken"});
      done(absl::AbortedError("out of service"));
      return;
    }
    node_.executed_.push_back(pass_);
    const std::string& source = pass_.spec().files(0).content().data();
    io.OnPhase(v1::RUNNING);
    if (source.starts_with("print ") || source.starts_with("spin ")) {
      io.OnPrinted(node::Stream::kOut, source.substr(source.find(' ') + 1));
    }
    if (source == "spin hot") {
      for (const double watts : {300, 200}) {
        v1::GpuReading reading;
        reading.set_power_watts(watts);
        io.OnGpuReading(reading);
      }
    }
    if (source == "spin and flood")
      io.OnPrinted(node::Stream::kOut, std::string(size_t{5} << 20, 'x'));
    const bool races = source.starts_with("race") && pass_.target().tool() == internal::RACECHECK;
    v1::Finding race = findings::Error(findings::kSharedRace, "two threads race");
    if (races) {
      io.OnFinding(race);
      io.OnFinding(race);
    }
    if (source == "converse") {
      Converse(io, std::move(stop), std::move(done));
      return;
    }
    if ((source.starts_with("spin") || source == "race and spin") && pass_.attempt() == 1) {
      node_.AwaitStop(stop, std::move(done));
      return;
    }
    if (source == "slow store") {
      node_.AwaitStop<internal::PassResult>(
          stop, [done = std::move(done)](const auto&) { done(internal::PassResult()); });
      return;
    }
    if (source == "crash") {
      done(absl::InternalError("the worker died"));
      return;
    }

    internal::PassResult result = Completed();
    race.set_count(7);
    if (races) *result.add_findings() = race;
    result.set_timed_out(source == "time out");
    for (const v1::Buffer& buffer : pass_.spec().kernels().buffers()) {
      *result.add_outputs()->mutable_array() = buffer.value().array();
    }
    node_.loop_.Post([done = std::move(done), result = std::move(result)] { done(result); });
  }

 private:
  internal::PassResult Completed() const {
    internal::PassResult result;
    result.set_launched(true);
    const std::string check = findings::CheckOf(pass_.target().tool());
    if (!check.empty()) *result.add_checks() = findings::MakeCheck(check, v1::Check::COMPLETE);
    return result;
  }

  void Converse(node::PassIo& io, std::stop_token stop, node::Done<internal::PassResult> done) {
    const node::Done<internal::PassResult> once =
        [done = std::make_shared<decltype(done)>(std::move(done))](auto result) {
          if (*done) std::exchange(*done, nullptr)(std::move(result));
        };
    node_.AwaitStop(stop, once);
    io.ListenForInput([&io, once, result = Completed()](const v1::DebuggerInput& input) {
      if (input.command() == "quit") return once(result);
      v1::DebuggerOutput output;
      output.set_text(input.interrupt() ? "interrupted" : "did " + input.command());
      io.OnDebugger(output);
    });
  }

  MemoryNode& node_;
  internal::Pass pass_;
};

void MemoryNode::Prepare(internal::Pass pass, node::PassIo& /*io*/, std::stop_token stop,
                         node::Done<node::Prepared> done) {
  const std::string& source = pass.spec().files(0).content().data();
  if (source == "slow compile" || compilers_stalled_) {
    AwaitStop(stop, std::move(done));
    return;
  }
  node::Prepared prepared;
  if (source == "syntax error") {
    *prepared.result.add_findings() = findings::Error(findings::kCompile, "expected a `;`");
  } else if (source == "bad argument") {
    prepared.result.set_rejection("`n` is missing");
  } else if (source.ends_with("without initcheck") && pass.target().tool() == internal::INITCHECK) {
    *prepared.result.add_checks() =
        findings::MakeCheck("initcheck", v1::Check::UNAVAILABLE, "it is not installed");
  } else {
    prepared.executable = std::make_shared<Script>(*this, std::move(pass));
  }
  done(std::move(prepared));
}

}  // namespace gpujob
