#include "server/cluster/remote_node.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace gpujob::cluster {

using internal::FromAgent;
using internal::ToAgent;

// A pass that the agent has. It lets go of it with this.
class RemoteNode::Remote final : public node::Executable,
                                 public std::enable_shared_from_this<Remote> {
 public:
  Remote(std::shared_ptr<RemoteNode> node, const internal::Pass& pass)
      : node_(std::move(node)),
        user_(pass.user()),
        id_(node_->grants_.Give({node_->account_, user_, BlobsWithin(pass)})) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote() override { node_->Forget(id_); }

  uint64_t id() const { return id_; }

  node::Prepared Take(FromAgent::Prepared told) {
    memory_ = {.bytes = told.memory_bytes(), .least_bytes = told.least_memory_bytes()};
    return {std::move(*told.mutable_result()), told.executable() ? shared_from_this() : nullptr};
  }

  // In place of Take. The agent will hear of the pass only when it is to run.
  node::Prepared Foresee(internal::Pass pass, std::string shape, node::MemoryNeed memory) {
    shape_ = std::move(shape);
    memory_ = memory;
    *order_.mutable_prepare() = std::move(pass);
    order_.mutable_foreseen()->set_memory_bytes(memory.bytes);
    return {.executable = shared_from_this()};
  }

  node::MemoryNeed Memory() const override { return memory_; }

  void Execute(const std::string& device_id, node::PassIo& io, std::stop_token stop,
               node::Done<internal::PassResult> done) override {
    if (!node_->wire_) return done(absl::AbortedError("the node has left"));
    order_.set_pass(id_);
    *(order_.has_foreseen() ? order_.mutable_foreseen()->mutable_device_id()
                            : order_.mutable_execute()) = device_id.substr(node_->prefix_.size());
    auto answer = [self = shared_from_this(), done = std::move(done)](auto told) {
      if (absl::IsAborted(told.status())) self->node_->foresight_.Forget(self->shape_);
      told.ok() ? self->Vet(std::move(*told->mutable_result()), done) : done(told.status());
    };
    node_->Ask(order_, stop, {io, std::move(answer)});
  }

 private:
  // A job must never name a blob that is not here.
  void Vet(internal::PassResult result, const node::Done<internal::PassResult>& done) const {
    std::vector<v1::Blob> blobs = BlobsWithin(result);
    if (blobs.empty()) return done(std::move(result));
    node_->services_.OffLoop(
        [&store = node_->services_.storage.blobs(), user = user_, blobs = std::move(blobs)] {
          return std::ranges::all_of(blobs, [&](auto& blob) { return store.Has(user, blob); });
        },
        [result = std::move(result), done](bool whole) {
          whole ? done(result) : done(absl::InternalError("the agent has not sent all outputs"));
        });
  }

  std::shared_ptr<RemoteNode> node_;
  std::string user_;
  uint64_t id_;
  // Empty unless the pass was foreseen.
  std::string shape_;
  node::MemoryNeed memory_;
  ToAgent order_;
};

RemoteNode::RemoteNode(const node::Services& services, Grants& grants, std::shared_ptr<Wire> wire,
                       Identity identity, internal::NodeStatus first,
                       const std::function<bool(const v1::Device&)>& wanted)
    : services_(services),
      grants_(grants),
      wire_(std::move(wire)),
      account_(std::move(identity.account)),
      prefix_(identity.name + '/'),
      info_(first.info()),
      status_(std::move(first)) {
  info_.set_name(identity.name);
  info_.clear_devices();
  for (const v1::Device& device : status_.info().devices()) {
    if (wanted(device)) (*info_.add_devices() = device).set_id(prefix_ + device.id());
  }
}

void RemoteNode::WatchDevices(node::DeviceWatcher watcher) {
  watcher_ = std::move(watcher);
  TellStates(/*even_if_unchanged=*/true);
}

void RemoteNode::SetClosing(os::Clock::time_point closing) {
  closing_ = closing;
  TellStates(/*even_if_unchanged=*/false);
}

void RemoteNode::Update(internal::NodeStatus status) {
  status_ = std::move(status);
  const bool same_tools =
      std::ranges::equal(info_.tools(), status_.info().tools(), {}, &v1::Tool::SerializeAsString,
                         &v1::Tool::SerializeAsString);
  if (!same_tools) *info_.mutable_tools() = status_.info().tools();
  TellStates(/*even_if_unchanged=*/!same_tools);
}

void RemoteNode::TellStates(bool even_if_unchanged) {
  if (!watcher_) return;
  for (const v1::Device& device : info_.devices()) {
    node::DeviceState state = StateIn(status_, device.id().substr(prefix_.size()));
    state.closing = closing_;
    if (std::exchange(told_[device.id()], state) != state || even_if_unchanged)
      watcher_(device.id(), state);
  }
}

void RemoteNode::Prepare(internal::Pass pass, node::PassIo& io, std::stop_token stop,
                         node::Done<node::Prepared> done) {
  auto remote = std::make_shared<Remote>(shared_from_this(), pass);
  std::string shape = Foresight::ShapeOf(pass);
  // An order to execute costs the job an attempt, so an agent that may be gone is asked first.
  const auto memory =
      wire_->faltering() ? std::nullopt : foresight_.Recall(shape, os::Clock::now());
  if (memory) return done(remote->Foresee(std::move(pass), std::move(shape), *memory));
  ToAgent order;
  order.set_pass(remote->id());
  *order.mutable_prepare() = std::move(pass);
  auto answer = [this, remote = std::move(remote), shape = std::move(shape),
                 done = std::move(done)](auto told) {
    if (!told.ok()) return done(told.status());
    node::Prepared prepared = remote->Take(std::move(*told->mutable_prepared()));
    foresight_.Learn(shape, prepared, os::Clock::now());
    done(std::move(prepared));
  };
  Ask(order, stop, {io, std::move(answer)});
}

// A stop request is answered at once. The agent hears of it before any later pass.
void RemoteNode::Ask(const ToAgent& order, const std::stop_token& stop, Call call) {
  wire_->Send(order);
  call.on_stop = std::make_unique<std::stop_callback<std::function<void()>>>(
      stop, [this, pass = order.pass()] {
        ToAgent halt;
        halt.set_pass(pass);
        halt.set_stop(true);
        if (wire_) wire_->Send(halt);
        services_.loop.Post(std::bind_front(&RemoteNode::Answer, shared_from_this(), pass,
                                            absl::CancelledError("stopped")));
      });
  calls_.emplace(order.pass(), std::move(call));
}

void RemoteNode::Answer(uint64_t pass, absl::StatusOr<FromAgent> answer) {
  auto call = calls_.extract(pass);
  if (!call) return;
  call.mapped().on_stop.reset();
  call.mapped().answer(std::move(answer));
}

void RemoteNode::Hear(FromAgent message) {
  if (message.has_status()) return Update(std::move(*message.mutable_status()));
  const uint64_t pass = message.pass();
  if (message.has_failure()) {
    const auto code = static_cast<absl::StatusCode>(std::max(message.failure().code(), 1));
    return Answer(pass, absl::Status(code, message.failure().message()));
  }
  if (message.has_prepared() || message.has_result()) return Answer(pass, std::move(message));
  if (const auto call = calls_.find(pass); call != calls_.end()) Relay(message, call->second.io);
}

void RemoteNode::Relay(const FromAgent& message, node::PassIo& io) {
  switch (message.news_case()) {
    case FromAgent::kPhase:
      return io.OnPhase(message.phase());
    case FromAgent::kPrinted:
      return io.OnPrinted(node::Stream::kOut, message.printed());
    case FromAgent::kPrintedError:
      return io.OnPrinted(node::Stream::kErr, message.printed_error());
    case FromAgent::kFinding:
      return io.OnFinding(message.finding());
    case FromAgent::kReading:
      return io.OnGpuReading(message.reading());
    case FromAgent::kDebugger:
      return io.OnDebugger(message.debugger());
    case FromAgent::kListening:
      return io.ListenForInput([wire = wire_, pass = message.pass()](const auto& input) {
        ToAgent order;
        order.set_pass(pass);
        *order.mutable_input() = input;
        wire->Send(order);
      });
    default:
      return;
  }
}

void RemoteNode::Forget(uint64_t pass) {
  grants_.Withdraw(pass);
  ToAgent order;
  order.set_pass(pass);
  order.set_forget(true);
  if (wire_) wire_->SendLater(order);
}

void RemoteNode::Fail(const std::string& how) {
  const std::shared_ptr<RemoteNode> self = shared_from_this();
  wire_.reset();
  watcher_ = nullptr;
  while (!calls_.empty()) Answer(calls_.begin()->first, node::Lost(how));
}

}  // namespace gpujob::cluster
