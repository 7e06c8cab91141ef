#include "server/node/local_node.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "common/status.h"
#include "server/bind/reference.h"
#include "server/findings/checks.h"
#include "server/findings/finding.h"
#include "server/findings/hints.h"
#include "server/findings/kinds.h"
#include "server/node/comparison_plan.h"
#include "server/node/compile_cache.h"
#include "server/node/execution.h"
#include "server/node/preparation.h"
#include "server/node/settlement.h"
#include "server/node/station.h"
#include "server/node/survey.h"
#include "server/node/tool_status.h"

namespace gpujob::node {
namespace {

using Stations = std::map<std::string, Station>;

constexpr std::chrono::seconds kTrialDelay{1};
constexpr std::chrono::seconds kRetrialDelay{60};
constexpr uint64_t kMoreIdleCompilers = 8;

WorkerQuota CompilerQuota(const NodeOptions& options) {
  const uint32_t usual = std::max(2U, std::thread::hardware_concurrency() / 2);
  const uint64_t most_busy = options.compilers > 0 ? options.compilers : usual;
  return {.most_busy = most_busy,
          .most_idle = most_busy + kMoreIdleCompilers,
          .idle_time = options.worker_idle_time};
}

std::shared_ptr<const os::Nvml> NvmlFor(const v1::NodeInfo& info) {
  if (info.devices(0).kind() != v1::Device::CUDA) return nullptr;
  const auto nvml = os::Nvml::Load();
  if (nvml.ok()) return *nvml;
  spdlog::warn("GPUs have no readings, and the memory that other processes hold is unknown: {}",
               Message(nvml.status()));
  return nullptr;
}

// A kernel's fault ends its worker, and the next one tests the device as it starts.
bool CastsDoubt(const BoundPass& pass, const absl::StatusOr<internal::PassResult>& result) {
  if (!result.ok()) return !absl::IsCancelled(result.status());
  return (pass.terms.process && findings::HasError(result->findings())) ||
         std::ranges::count(result->checks(), v1::Check::UNAVAILABLE, &v1::Check::status) > 0;
}

// Without the layer, the rest of a shader's check is still worth having.
std::optional<v1::Check> ForgoValidation(const v1::NodeInfo& info, internal::Pass& pass) {
  if (!pass.target().validated()) return std::nullopt;
  const v1::Tool& layer = *std::ranges::find(info.tools(), "validation", &v1::Tool::name);
  if (layer.available()) return std::nullopt;
  pass.mutable_target()->set_validated(false);
  return findings::MakeCheck(findings::kValidationCheck, v1::Check::UNAVAILABLE,
                             fmt::format("{}; {}", layer.problem(), layer.fix()));
}

class LocalExecutable final : public Executable {
 public:
  LocalExecutable(const Services& services, Stations& stations,
                  std::shared_ptr<const BoundPass> pass, std::vector<internal::Tool> to_come)
      : services_(services),
        stations_(stations),
        pass_(std::move(pass)),
        to_come_(std::move(to_come)) {}

  MemoryNeed Memory() const override { return pass_->memory; }

  void Execute(const std::string& device_id, PassIo& io, std::stop_token stop,
               Done<internal::PassResult> done) override {
    Station& station = stations_.at(device_id);
    for (const internal::Tool tool : to_come_) station.workers().Expect(tool);
    node::Execute(services_, pass_, station.workers(), io, std::move(stop),
                  [&station, pass = pass_, unsubscribe = station.Subscribe(io),
                   done = std::move(done)](auto result) {
                    unsubscribe();
                    if (CastsDoubt(*pass, result)) station.health().Doubt();
                    done(std::move(result));
                  });
  }

 private:
  Services services_;
  Stations& stations_;
  std::shared_ptr<const BoundPass> pass_;
  // The job's later passes, whose workers can start meanwhile.
  std::vector<internal::Tool> to_come_;
};

class LocalNode final : public Node {
 public:
  LocalNode(const NodeOptions& options, const Services& services, Survey survey,
            std::unique_ptr<DiskCache> disk)
      : options_(options),
        services_(services),
        survey_(std::move(survey)),
        compilers_(services.loop, survey_.launcher, {survey_.compiler_role},
                   CompilerQuota(options)),
        cache_(services, compilers_, std::move(disk), survey_.compiler_identity,
               options.compile_timeout) {
    const std::shared_ptr<const os::Nvml> nvml = NvmlFor(survey_.info);
    const Station::Listener listener = {
        .tool_started = std::bind_front(&LocalNode::OnToolStart, this),
        .changed = [this](const std::string& device_id, const DeviceState& state) {
          if (watcher_) watcher_(device_id, state);
        }};
    for (int i = 0; const v1::Device& device : survey_.info.devices()) {
      stations_.try_emplace(device.id(), device, survey_.device_roles[i++], options, services,
                            survey_.launcher, nvml, listener);
    }
    const v1::Device& first = survey_.info.devices(0);
    ListTools(first.kind() == v1::Device::CUDA, survey_.info);
    if (first.kind() != v1::Device::CUDA) return;
    // Not at once: the first job should not have to start its worker beside seven others.
    trials_ = services.loop.After(kTrialDelay, [&pool = stations_.at(first.id()).workers()] {
      for (const internal::Tool tool : kProvenTools) pool.Try(tool);
      pool.Expect(internal::RACECHECK_DETAIL);
    });
  }

  const v1::NodeInfo& Describe() const override { return survey_.info; }

  Vitals TakeVitals() const override {
    Vitals vitals = {.pools = {{"compilers", compilers_.TakeVitals()}},
                     .compilations = cache_.counts()};
    for (const auto& [device_id, station] : stations_) station.AddVitals(vitals);
    return vitals;
  }

  void WatchDevices(DeviceWatcher watcher) override {
    watcher_ = std::move(watcher);
    TellStates();
  }

  void Prepare(internal::Pass pass, PassIo& io, std::stop_token stop,
               Done<Prepared> done) override {
    const auto& devices = survey_.info.devices();
    const auto device = std::ranges::find(devices, pass.target().model(), &v1::Device::name);
    if (device == devices.end()) return done(absl::InternalError("the node has no such device"));
    if (pass.spec().has_command()) {
      return done(AfterCompiling(pass, *device, Code{{Compiled::From("", {})}}));
    }
    const std::optional<v1::Check> missed = ForgoValidation(survey_.info, pass);
    const auto shared = std::make_shared<const internal::Pass>(std::move(pass));
    Compile(shared, *device, io, stop,
            [this, shared, device, missed, start = os::Clock::now(),
             done = std::move(done)](const auto& answer) {
              absl::StatusOr<Prepared> prepared = AfterCompiling(*shared, *device, answer);
              if (prepared.ok()) {
                prepared->result.mutable_timings()->set_compile_ms(os::MillisecondsSince(start));
                if (missed) *prepared->result.add_checks() = *missed;
              }
              done(std::move(prepared));
            });
  }

 private:
  struct Code {
    CompileCache::Answer own;
    std::shared_ptr<const Compiled> reference;
  };

  // The pass's own code goes first, and its reference's and that of later passes beside it.
  void Compile(const std::shared_ptr<const internal::Pass>& pass, const v1::Device& device,
               PassIo& io, const std::stop_token& stop, Done<Code> done) {
    const std::string& architecture = device.architecture();
    std::optional<CompileOrder> reference;
    if (NeedsReference(*pass)) {
      reference = CompileOrder::Of(*pass, bind::ReferenceKernels(pass->spec()), architecture);
    }
    std::vector<CompileOrder> later;
    if (reference) later.push_back(*reference);
    for (const v1::Kernels& kernels : pass->kernels_to_come())
      later.push_back(CompileOrder::Of(*pass, kernels, architecture));

    CompileOrder order = CompileOrder::Of(*pass, architecture);
    order.request.set_emulated(pass->spec().has_program() && device.kind() == v1::Device::CPU);
    cache_.Get(std::move(order), io, stop,
               [this, &io, stop, reference = std::move(reference),
                done = std::move(done)](const auto& own) {
                 if (!own.ok()) return done(own.status());
                 if (!reference || !own->compiled->compilation.has_module())
                   return done(Code{*own});
                 cache_.Get(*reference, io, stop, [own = *own, done](const auto& other) {
                   other.ok() ? done(Code{own, other->compiled}) : done(other.status());
                 });
               });
    for (CompileOrder& other : later) cache_.Anticipate(std::move(other), stop);
  }

  void OnToolStart(internal::Tool tool, const absl::StatusOr<internal::Ready>& start) {
    if (!start.ok()) tool_failed_at_ = os::Clock::now();
    RecordTrial(tool, start, survey_.info);
    TellStates();
  }

  void TellStates() const {
    if (!watcher_) return;
    for (const auto& [device_id, station] : stations_) watcher_(device_id, station.State());
  }

  // Why the pass's tool is not worth trying, if it is not. What was wrong may have been put right,
  // so a tool that failed is tried again: at once for a user who asks for it, and otherwise after a
  // while. Only a worker for kernels can prove it, though.
  std::optional<std::string> ObstacleTo(const internal::Pass& pass, const v1::Device& device) {
    if (pass.target().tool() == internal::TOOL_UNSPECIFIED) return std::nullopt;
    if (device.kind() != v1::Device::CUDA) {
      if (!pass.spec().has_command() && pass.target().tool() != internal::DEBUGGER)
        return std::nullopt;
      return "this needs an NVIDIA GPU, and the job is on the cpu device";
    }
    const v1::Tool& entry = EntryOf(pass.target().tool(), survey_.info);
    if (entry.available() || entry.proving()) return std::nullopt;
    const bool due = !pass.optional() || os::Clock::now() - tool_failed_at_ > kRetrialDelay;
    if (due && pass.spec().has_kernels()) return std::nullopt;
    if (due) stations_.at(device.id()).workers().Try(pass.target().tool());
    return fmt::format("{}; {}", entry.problem(), entry.fix());
  }

  absl::StatusOr<Prepared> AfterCompiling(const internal::Pass& pass, const v1::Device& device,
                                          const absl::StatusOr<Code>& answer) {
    Prepared prepared;
    if (absl::IsDeadlineExceeded(answer.status())) {
      prepared.result.set_timed_out(true);
      v1::Finding& finding = *prepared.result.add_findings() = findings::Error(
          findings::kTimeout,
          fmt::format("compiling did not finish within {} s", options_.compile_timeout.count()));
      finding.mutable_location()->set_file(pass.spec().has_program()
                                               ? pass.spec().program().sources(0)
                                               : pass.spec().kernels().source());
      findings::AddHint(finding);
      return prepared;
    }
    if (std::optional<v1::Finding> stop = StopIn(answer.status())) {
      *prepared.result.add_findings() = *std::move(stop);
      return prepared;
    }
    GPUJOB_RETURN_IF_ERROR(answer.status());
    prepared.result.mutable_timings()->set_compile_cached(answer->own.cached &&
                                                          !pass.compiled_before());
    GPUJOB_ASSIGN_OR_RETURN(
        auto bound, BindPass(pass, answer->own.compiled, answer->reference.get(), device, options_,
                             prepared.result));
    if (!bound) {
      // Without its check, the mode would plan this pass again.
      if (pass.compiled_before()) Settle(TermsOf(pass, device), prepared.result);
      return prepared;
    }
    if (const std::optional<std::string> obstacle = ObstacleTo(pass, device)) {
      internal::PassResult result =
          WithoutTool(bound->terms.tool, v1::Check::UNAVAILABLE, *obstacle);
      Settle(bound->terms, result);
      prepared.result.MergeFrom(result);
      return prepared;
    }
    std::vector<internal::Tool> to_come;
    for (const int tool : pass.tools_to_come()) {
      if (pass.spec().has_kernels() && device.kind() == v1::Device::CUDA)
        to_come.push_back(static_cast<internal::Tool>(tool));
    }
    prepared.executable = std::make_shared<LocalExecutable>(services_, stations_, std::move(bound),
                                                            std::move(to_come));
    return prepared;
  }

  NodeOptions options_;
  Services services_;
  Survey survey_;
  WorkerPool compilers_;
  CompileCache cache_;
  DeviceWatcher watcher_;
  Stations stations_;
  os::EventLoop::Handle trials_;
  os::Clock::time_point tool_failed_at_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Node>> StartLocalNode(const NodeOptions& options,
                                                     os::EventLoop& loop, ThreadPool& pool,
                                                     store::Storage& storage) {
  GPUJOB_ASSIGN_OR_RETURN(Survey survey, SurveyMachine(options));
  if (!options.name.empty()) survey.info.set_name(options.name);
  for (const v1::Tool& tool : survey.info.tools()) {
    if (!tool.problem().empty())
      spdlog::warn("{}: {}; {}", tool.name(), tool.problem(), tool.fix());
  }
  GPUJOB_ASSIGN_OR_RETURN(auto disk,
                          DiskCache::Open(options.folder / "compiled", options.compile_cache_bytes,
                                          options.compile_cache_time));
  return std::make_unique<LocalNode>(options, Services{loop, pool, storage}, std::move(survey),
                                     std::move(disk));
}

}  // namespace gpujob::node
