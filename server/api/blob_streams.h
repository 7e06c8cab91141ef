#pragma once

#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "common/status.h"
#include "server/api/call.h"
#include "server/api/server.h"

namespace gpujob::api {

// Both streams move one chunk by gRPC while the pool does the disk's work on its neighbour.
// Whichever ends last posts the next step, so they need no lock, and a cancelled call shows as a
// failed read or write. Each deletes itself when the call is over.

class UploadStream final : public grpc::ServerReadReactor<v1::UploadRequest> {
 public:
  UploadStream(const Backend& backend, Call call, v1::UploadResponse& response)
      : backend_(backend), call_(std::move(call)), response_(response) {
    call_.refusal().ok() ? StartRead(&incoming_) : Close(call_.refusal());
  }

  void OnReadDone(bool ok) override {
    was_read_ = ok;
    Join();
  }

  void OnDone() override { delete this; }

 private:
  void Join() {
    if (--under_way_ == 0) backend_.pool.Post([this] { Step(); });
  }

  void Step() {
    if (!was_read_) {
      return Close(upload_ ? absl::OkStatus()
                           : absl::InvalidArgumentError("the upload has no message"));
    }
    v1::UploadRequest request;  // An upload that pauses holds no chunk.
    request.Swap(&incoming_);
    under_way_ = 2;
    StartRead(&incoming_);
    const absl::Status status = Store(request);
    const bool needs_no_more = status.ok() && call_.caller().by_agent && upload_->stored();
    // Finishing also ends the read.
    status.ok() && !needs_no_more ? Join() : Close(status);
  }

  absl::Status Store(const v1::UploadRequest& request) {
    call_.Received(request);
    if (!upload_) {
      using enum store::Storage::Purpose;
      const Identity& caller = call_.caller();
      GPUJOB_ASSIGN_OR_RETURN(
          upload_,
          backend_.blobs.BeginUpload(caller.user, request, caller.by_agent ? kResults : kNewWork));
      if (!caller.by_agent) backend_.Audit(caller, "upload", request.blob().digest());
    }
    GPUJOB_RETURN_IF_ERROR(upload_->Append(request.data()));
    response_.set_received_bytes(upload_->received_bytes());
    return absl::OkStatus();
  }

  void Close(const absl::Status& status) {
    upload_.reset();  // First, so that the client's next try does not find it open.
    if (status.ok()) call_.Sent(response_);
    Finish(call_.End(status));
  }

  Backend backend_;
  Call call_;
  std::atomic<int> under_way_ = 1;
  bool was_read_ = false;
  v1::UploadRequest incoming_;
  v1::UploadResponse& response_;
  std::unique_ptr<jobs::BlobDesk::Upload> upload_;
};

class DownloadStream final : public grpc::ServerWriteReactor<v1::DownloadResponse> {
 public:
  DownloadStream(const Backend& backend, Call call, const v1::DownloadRequest& request)
      : backend_(backend), call_(std::move(call)), request_(request) {
    call_.refusal().ok() ? backend_.pool.Post([this] { LoadAhead(); })
                         : Finish(call_.End(call_.refusal()));
  }

  void OnWriteDone(bool ok) override {
    was_written_ = ok;
    Join();
  }

  void OnDone() override { delete this; }

 private:
  void Join() {
    if (--under_way_ == 0) backend_.pool.Post([this] { Step(); });
  }

  void Step() {
    if (!was_written_) return Finish(call_.End(absl::CancelledError()));
    if (!loading_.ok() || next_.data().empty()) return Finish(call_.End(loading_));
    outgoing_.Swap(&next_);
    call_.Sent(outgoing_);
    under_way_ = 2;
    StartWrite(&outgoing_);
    LoadAhead();
  }

  void LoadAhead() {
    loading_ = Load();
    Join();
  }

  // An administrator may have the digest from any user's job.
  absl::StatusOr<jobs::BlobDesk::Download> Begin(const Identity& caller) const {
    auto own = backend_.blobs.BeginDownload(caller.user, request_);
    if (!caller.admin || !absl::IsNotFound(own.status())) return own;
    const auto everyone = backend_.roster.current();
    for (const auto& [name, user] : everyone->users) {
      auto theirs = backend_.blobs.BeginDownload(name, request_);
      if (!theirs.ok()) continue;
      backend_.Audit(caller, "download", request_.blob().digest());
      return theirs;
    }
    return own;
  }

  absl::Status Load() {
    if (!download_) {
      GPUJOB_ASSIGN_OR_RETURN(download_, Begin(call_.caller()));
    }
    return download_->ReadChunk(*next_.mutable_data());
  }

  Backend backend_;
  Call call_;
  const v1::DownloadRequest& request_;
  std::atomic<int> under_way_ = 1;
  bool was_written_ = true;
  absl::Status loading_;
  v1::DownloadResponse outgoing_;
  v1::DownloadResponse next_;
  std::optional<jobs::BlobDesk::Download> download_;
};

}  // namespace gpujob::api
