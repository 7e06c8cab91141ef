#include "server/api/heartbeat.h"

#include <grpcpp/client_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/channel_arguments.h>

#include <chrono>

namespace gpujob::api {
namespace {

constexpr std::chrono::milliseconds kBeatPeriod{500};

}  // namespace

struct Heartbeat::HealthCheck {
  grpc::ClientContext context;
  grpc::Slice no_fields;
  grpc::ByteBuffer request{&no_fields, 1};
  grpc::ByteBuffer response;
};

Heartbeat::Heartbeat(os::EventLoop& loop, grpc::Server& server)
    : loop_(loop), stub_(server.InProcessChannel({})) {
  Schedule();
}

Heartbeat::~Heartbeat() {
  if (!check_) return;
  check_->context.TryCancel();
  answered_.wait();
}

void Heartbeat::Schedule() {
  timer_ = loop_.After(kBeatPeriod, [this] { Beat(); });
}

void Heartbeat::Beat() {
  Schedule();
  if (check_ && answered_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  check_ = std::make_unique<HealthCheck>();
  const auto answer = std::make_shared<std::promise<void>>();
  answered_ = answer->get_future();
  stub_.UnaryCall(&check_->context, "/grpc.health.v1.Health/Check", {}, &check_->request,
                  &check_->response, [answer](const grpc::Status&) { answer->set_value(); });
}

}  // namespace gpujob::api
