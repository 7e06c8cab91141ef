#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/cluster/blob_cache.h"
#include "server/cluster/protocol.h"

namespace gpujob::cluster {

// One pass at an agent: it does what the head orders, and tells it what happens. It is kept alive
// by the callback that it waits for.
class Errand final : public node::PassIo, public std::enable_shared_from_this<Errand> {
 public:
  struct Parts {
    node::Node& node;
    BlobCache::Parts blobs;
    std::shared_ptr<Wire> wire;
    // The agent does not end while a copy exists.
    std::shared_ptr<const void> at_work;
  };

  Errand(Parts parts, uint64_t id, const std::string& user);

  // After this, Prepare goes on to Execute unasked.
  void Expect(const internal::ToAgent::Foreseen& foreseen) { foreseen_ = foreseen; }
  void Prepare(internal::Pass pass);
  void Execute(const std::string& device_id);
  void TakeInput(const v1::DebuggerInput& input) const;
  void Stop() { stop_.request_stop(); }

  void OnPhase(v1::Phase phase) override;
  void OnPrinted(node::Stream stream, std::string_view text) override;
  void OnFinding(const v1::Finding& finding) override;
  void OnGpuReading(const v1::GpuReading& reading) override;
  void OnDebugger(const v1::DebuggerOutput& output) override;
  void ListenForInput(std::function<void(const v1::DebuggerInput&)> take) override;

 private:
  void OnPrepared(absl::StatusOr<node::Prepared> prepared);
  void OnForeseenPrepared(absl::StatusOr<node::Prepared> prepared);
  void OnExecuted(absl::StatusOr<internal::PassResult> result);
  void Finish(absl::StatusOr<internal::PassResult> result);
  void Fail(const absl::Status& failure) const;
  void Tell(const std::function<void(internal::FromAgent&)>& fill) const;

  Parts parts_;
  uint64_t id_;
  std::stop_source stop_;
  BlobCache blobs_;
  std::vector<v1::Blob> inputs_;
  std::optional<internal::ToAgent::Foreseen> foreseen_;
  // What preparing gave, if the head has not been told.
  internal::PassResult untold_;
  double fetch_ms_ = 0;
  std::shared_ptr<node::Executable> executable_;
  std::function<void(const v1::DebuggerInput&)> take_input_;
  os::EventLoop::Handle delay_;
};

}  // namespace gpujob::cluster
