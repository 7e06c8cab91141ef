#include "client/lib/download.h"

#include <fmt/format.h>

#include "client/lib/connection.h"
#include "common/blob_digest.h"

namespace gpujob::client {
namespace {

absl::Status Damaged(const v1::Blob& blob) {
  return absl::DataLossError(
      fmt::format("the server sent other bytes than those of blob {}", blob.digest()));
}

}  // namespace

absl::Status DownloadBlob(Connection& connection, const v1::Blob& blob, const Sink& sink,
                          const Observer& observer, const std::stop_token& stop) {
  v1::DownloadRequest request;
  *request.mutable_blob() = blob;
  BlobHasher hasher(FormOf(blob.digest()));
  Retry retry(connection, stop);
  while (true) {
    Attempt attempt(connection, stop);
    const auto stream = connection.blobs().Download(attempt.context(), request);
    absl::Status taking;
    for (v1::DownloadResponse response; taking.ok() && stream->Read(&response);) {
      retry.NoteProgress();
      request.set_offset(request.offset() + response.data().size());
      hasher.Add(response.data());
      taking = request.offset() > blob.size() ? Damaged(blob) : sink(response.data());
      if (observer.on_transfer) {
        observer.on_transfer({Transfer::Step::kDownloading, request.offset(), blob.size()});
      }
    }
    if (!taking.ok()) attempt.context()->TryCancel();
    const grpc::Status status = stream->Finish();
    GPUJOB_RETURN_IF_ERROR(taking);
    if (status.ok()) return hasher.Finish() == blob.digest() ? absl::OkStatus() : Damaged(blob);
    GPUJOB_RETURN_IF_ERROR(retry.After(status));
  }
}

}  // namespace gpujob::client
