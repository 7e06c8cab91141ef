#include "tests/bench/callers.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "client/lib/client.h"
#include "common/credential.h"
#include "common/status.h"
#include "gpujob/v1/blob_service.grpc.pb.h"
#include "gpujob/v1/job_service.grpc.pb.h"
#include "tests/bench/bare_echo.h"

namespace gpujob::bench {
namespace {

absl::StatusOr<v1::Content*> OutputOf(v1::Job& job) {
  if (job.outcome() != v1::SUCCEEDED || job.outputs_size() != 1) {
    return absl::DataLossError("the job failed: " + job.ShortDebugString().substr(0, 1000));
  }
  return job.mutable_outputs(0)->mutable_array()->mutable_content();
}

absl::StatusOr<std::string> CallGpujobd(const client::Client& client, v1::JobSpec spec,
                                        Phases* phases) {
  const Clock::time_point start = Clock::now();
  Clock::time_point hashed = start;
  Clock::time_point accepted = start;
  client::Observer observer;
  if (phases != nullptr) {
    observer.on_transfer = [&](const client::Transfer& transfer) {
      if (transfer.step == client::Transfer::Step::kHashing) hashed = Clock::now();
    };
    observer.on_event = [&](const v1::Event& event) {
      if (event.has_accepted()) accepted = Clock::now();
    };
  }
  GPUJOB_ASSIGN_OR_RETURN(v1::Job job, client.Run(std::move(spec), observer));
  const Clock::time_point finished = Clock::now();
  GPUJOB_ASSIGN_OR_RETURN(const v1::Content* output, OutputOf(job));
  absl::StatusOr<std::string> bytes = client.Read(*output);
  if (phases == nullptr) return bytes;
  *phases = {{"hash", MillisecondsBetween(start, hashed)},
             {"upload", MillisecondsBetween(hashed, accepted)},
             {"job", MillisecondsBetween(accepted, finished)},
             {"download", MillisecondsBetween(finished, Clock::now())},
             {"queue", job.timings().queue_ms()},
             {"fill", job.timings().upload_ms()},
             {"kernel", job.timings().kernel_ms()},
             {"store", job.timings().download_ms()}};
  return bytes;
}

// With the client library's savings, so that no server gains by its client.
std::shared_ptr<grpc::Channel> PlainChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC 1.51 can mistake a connection in progress for a failure, when threads connect at once.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  auto channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(10));
  return channel;
}

absl::Status AsStatus(const grpc::Status& status) {
  return status.ok() ? absl::OkStatus() : absl::UnavailableError(status.error_message());
}

absl::StatusOr<std::string> CallOnce(v1::JobService::Stub& stub, v1::JobSpec spec) {
  grpc::ClientContext context;
  v1::SubmitRequest request;
  v1::SubmitResponse response;
  *request.mutable_spec() = std::move(spec);
  GPUJOB_RETURN_IF_ERROR(AsStatus(stub.Submit(&context, request, &response)));
  GPUJOB_ASSIGN_OR_RETURN(v1::Content * output, OutputOf(*response.mutable_job()));
  return std::move(*output->mutable_data());
}

// Sends part of `bytes`, wipes it, and gets it back.
absl::Status EchoPart(const std::string& address, std::string& bytes, uint64_t first,
                      uint64_t end) {
  v1::BlobService::Stub stub(PlainChannel(address));
  grpc::ClientContext up;
  v1::UploadResponse receipt;
  const auto out = stub.Upload(&up, &receipt);
  v1::UploadRequest chunk;
  for (uint64_t at = first; at < end; at += kEchoChunkBytes) {
    chunk.set_offset(at);
    chunk.mutable_data()->assign(bytes, at, std::min(kEchoChunkBytes, end - at));
    std::fill_n(&bytes[at], chunk.data().size(), '\0');
    if (!out->Write(chunk)) break;
  }
  out->WritesDone();
  GPUJOB_RETURN_IF_ERROR(AsStatus(out->Finish()));

  grpc::ClientContext down;
  v1::DownloadRequest request;
  request.set_offset(first);
  request.mutable_blob()->set_size(end);
  const auto in = stub.Download(&down, request);
  for (v1::DownloadResponse piece; in->Read(&piece);) {
    first += piece.data().copy(&bytes[first], end - first);
  }
  return AsStatus(in->Finish());
}

absl::StatusOr<std::string> EchoInChunks(const std::string& address, std::string bytes) {
  constexpr uint64_t kConnections = 4;
  std::vector<std::future<absl::Status>> parts;
  parts.reserve(kConnections);
  for (uint64_t i = 0; i < kConnections; ++i) {
    parts.push_back(std::async(std::launch::async, EchoPart, address, std::ref(bytes),
                               bytes.size() * i / kConnections,
                               bytes.size() * (i + 1) / kConnections));
  }
  for (auto& part : parts) GPUJOB_RETURN_IF_ERROR(part.get());
  return bytes;
}

std::string& InputOf(v1::JobSpec& spec) {
  v1::Argument& argument = *spec.mutable_kernels()->mutable_launches(0)->mutable_arguments(0);
  return *argument.mutable_value()->mutable_array()->mutable_content()->mutable_data();
}

}  // namespace

absl::StatusOr<Caller> Connect(std::string_view server, const std::string& address) {
  if (server == "gpujobd") {
    client::ConnectOptions options;
    (ClaimsToBe(CredentialKind::kToken, address) ? options.token : options.address) = address;
    GPUJOB_ASSIGN_OR_RETURN(const auto client, client::Client::Connect(options));
    return Caller(std::bind_front(CallGpujobd, client));
  }
  const std::shared_ptr stub = v1::JobService::NewStub(PlainChannel(address));
  return Caller([stub, address, echo = server == "echo"](v1::JobSpec spec, Phases* /*phases*/) {
    return echo && InputOf(spec).size() > kEchoChunkBytes
               ? EchoInChunks(address, std::move(InputOf(spec)))
               : CallOnce(*stub, std::move(spec));
  });
}

}  // namespace gpujob::bench
