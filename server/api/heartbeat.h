#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/server.h>

#include <future>
#include <memory>

#include "server/os/event_loop.h"

namespace gpujob::api {

// Keeps one of gRPC's callback threads awake, by asking the server for its health twice a second.
//
// In gRPC 1.51 each of those threads sleeps for 100 ms after a second without an event, and on a
// quiet server they all do so together. A call that arrives then waits for longer than a whole job
// takes. It belongs to the event loop.
class Heartbeat {
 public:
  Heartbeat(os::EventLoop& loop, grpc::Server& server);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  // Waits for a beat that is under way.
  ~Heartbeat();

 private:
  struct HealthCheck;

  void Schedule();
  void Beat();

  os::EventLoop& loop_;
  grpc::GenericStub stub_;
  // It shares the channel, which must not end on one of gRPC's threads: its end may wait for them.
  std::unique_ptr<HealthCheck> check_;
  std::future<void> answered_;
  os::EventLoop::Handle timer_;
};

}  // namespace gpujob::api
