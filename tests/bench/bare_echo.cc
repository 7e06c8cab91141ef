#include "tests/bench/bare_echo.h"

#include <fmt/format.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "absl/synchronization/mutex.h"
#include "gpujob/v1/blob_service.grpc.pb.h"
#include "gpujob/v1/job_service.grpc.pb.h"

namespace gpujob::bench {
namespace {

class JobEcho final : public v1::JobService::Service {
  grpc::Status Submit(grpc::ServerContext* /*context*/, const v1::SubmitRequest* request,
                      v1::SubmitResponse* response) override {
    v1::Job& job = *response->mutable_job();
    job.set_outcome(v1::SUCCEEDED);
    *job.add_outputs()->mutable_array() =
        request->spec().kernels().launches(0).arguments(0).value().array();
    return grpc::Status::OK;
  }
};

class BlobEcho final : public v1::BlobService::Service {
 public:
  explicit BlobEcho(uint64_t size) : buffer_(size, '\0') {}

 private:
  grpc::Status Upload(grpc::ServerContext* /*context*/, grpc::ServerReader<v1::UploadRequest>* in,
                      v1::UploadResponse* /*response*/) override {
    for (v1::UploadRequest chunk; in->Read(&chunk);) {
      if (chunk.offset() + chunk.data().size() > buffer_.size()) return {grpc::OUT_OF_RANGE, ""};
      chunk.data().copy(&buffer_[chunk.offset()], chunk.data().size());
    }
    return grpc::Status::OK;
  }

  grpc::Status Download(grpc::ServerContext* /*context*/, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* out) override {
    const uint64_t end = std::min<uint64_t>(request->blob().size(), buffer_.size());
    v1::DownloadResponse chunk;
    for (uint64_t at = request->offset(); at < end; at += kEchoChunkBytes) {
      chunk.mutable_data()->assign(buffer_, at, std::min(kEchoChunkBytes, end - at));
      if (!out->Write(chunk)) break;
    }
    return grpc::Status::OK;
  }

  std::string buffer_;
};

}  // namespace

absl::Status ServeEcho(uint64_t buffer_bytes) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  JobEcho jobs;
  BlobEcho blobs(buffer_bytes);
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&jobs)
                          .RegisterService(&blobs)
                          .BuildAndStart();
  if (!server) return absl::UnavailableError("cannot listen on loopback");
  fmt::print("127.0.0.1:{} a bare gRPC {} echo\n", port, grpc::Version());
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;
  return absl::OkStatus();
}

}  // namespace gpujob::bench
