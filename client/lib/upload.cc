#include "client/lib/upload.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "client/lib/connection.h"
#include "common/blob_digest.h"

namespace gpujob::client {
namespace {

constexpr uint64_t kChunkBytes = uint64_t{1} << 20;
// The server keeps only whole chunks. They start small, so that a connection that keeps breaking
// gets some through.
constexpr uint64_t kFirstChunkBytes = uint64_t{32} << 10;

// Adds up the bytes of one step. Any thread may add; only the one that made it tells the observer.
class Meter {
 public:
  Meter(const Observer& observer, Transfer::Step step, uint64_t done, uint64_t total)
      : observer_(observer), step_(step), done_(done), total_(total) {}

  void Add(uint64_t bytes) {
    const uint64_t done = done_ += bytes;
    if (observer_.on_transfer && std::this_thread::get_id() == caller_) {
      observer_.on_transfer({step_, done, total_});
    }
  }

 private:
  const Observer& observer_;
  const std::thread::id caller_ = std::this_thread::get_id();
  Transfer::Step step_;
  std::atomic<uint64_t> done_;
  uint64_t total_;
};

absl::StatusOr<std::string> DigestOfSource(const Source& source, Meter& meter,
                                           const std::stop_token& stop) {
  if (auto known = source.state ? DigestCache::Find(*source.state) : std::nullopt) {
    meter.Add(source.size);
    return *std::move(known);
  }
  const auto read = [&](uint64_t offset, size_t size, std::string& chunk) {
    meter.Add(size);
    return stop.stop_requested() ? Stopped() : source.read(offset, size, chunk);
  };
  GPUJOB_ASSIGN_OR_RETURN(std::string digest,
                          BlobDigestOf(FormForSize(source.size), source.size, read));
  meter.Add(0);  // Another thread may have read the last.
  if (source.state) DigestCache::Keep(*source.state, digest);
  return digest;
}

// A blob that the server may lack.
struct Parcel {
  const Source* source = nullptr;
  v1::Blob blob;
  // Where to resume.
  uint64_t offset = 0;
  // How the last attempt ended. An error is the source's; the value is the call's.
  absl::StatusOr<grpc::Status> sent = grpc::Status::OK;
};

// Those that the server does lack, the largest first.
absl::StatusOr<std::vector<Parcel>> StillMissing(std::span<const Parcel> parcels,
                                                 Connection& connection,
                                                 const std::stop_token& stop) {
  constexpr size_t kBatch = 2000;
  std::vector<Parcel> missing;
  for (size_t first = 0; first < parcels.size(); first += kBatch) {
    v1::FindMissingRequest request;
    std::map<std::string, const Parcel*> asked;
    for (const Parcel& parcel : parcels.subspan(first, std::min(kBatch, parcels.size() - first))) {
      *request.add_blobs() = parcel.blob;
      asked[parcel.blob.digest()] = &parcel;
    }
    GPUJOB_ASSIGN_OR_RETURN(
        const v1::FindMissingResponse response,
        Call(connection, connection.blobs(), &v1::BlobService::Stub::FindMissing, request, stop));
    for (const v1::FindMissingResponse::Missing& lack : response.missing()) {
      const Parcel* parcel = std::exchange(asked[lack.blob().digest()], nullptr);
      if (parcel == nullptr) continue;
      missing.push_back(
          {parcel->source, parcel->blob, std::min(lack.received_bytes(), parcel->blob.size())});
    }
  }
  std::ranges::sort(missing, std::greater(), [](const Parcel& one) { return one.blob.size(); });
  return missing;
}

absl::StatusOr<grpc::Status> Send(const Parcel& parcel, Connection& connection, Meter& meter,
                                  const std::stop_token& stop) {
  const Source& source = *parcel.source;
  Attempt attempt(connection, stop);
  v1::UploadResponse response;
  const auto stream = connection.blobs().Upload(attempt.context(), &response);
  v1::UploadRequest request;
  *request.mutable_blob() = parcel.blob;
  request.set_offset(parcel.offset);
  uint64_t offset = parcel.offset;
  absl::Status reading;
  do {
    const uint64_t chunk = std::clamp(offset - parcel.offset, kFirstChunkBytes, kChunkBytes);
    reading = source.read(offset, std::min(chunk, source.size - offset), *request.mutable_data());
    if (!reading.ok() || !stream->Write(request)) break;
    request.clear_blob();
    request.clear_offset();
    offset += request.data().size();
    meter.Add(request.data().size());
  } while (offset < source.size);
  stream->WritesDone();
  grpc::Status status = stream->Finish();
  GPUJOB_RETURN_IF_ERROR(reading);
  if (status.ok() && response.received_bytes() != source.size) {
    return grpc::Status(grpc::UNAVAILABLE, "the upload ended early");
  }
  if (status.error_code() == grpc::INVALID_ARGUMENT && parcel.offset > 0) {
    // What had arrived has expired since, or was damaged and has now been dropped.
    return grpc::Status(grpc::ABORTED, status.error_message());
  }
  if (status.error_code() == grpc::INVALID_ARGUMENT && !source.name.empty()) {
    return grpc::Status(grpc::INVALID_ARGUMENT,
                        fmt::format("uploading {}: {}", source.name, status.error_message()));
  }
  return status;
}

// One attempt at each, up to the first that fails, whose ending is returned. A small blob's time is
// nearly all waiting, for the network and for the server's disk, so several go at once.
absl::StatusOr<grpc::Status> SendAll(std::span<Parcel> parcels, Connection& connection,
                                     Meter& meter, const std::stop_token& stop) {
  constexpr size_t kMostAtOnce = 16;
  const auto failed = [](const Parcel& parcel) { return !parcel.sent.ok() || !parcel.sent->ok(); };
  std::atomic<size_t> next = 1;
  const auto send_from = [&](size_t first) {
    for (size_t i = first; i < parcels.size(); i = next++) {
      parcels[i].sent = Send(parcels[i], connection, meter, stop);
      if (failed(parcels[i])) next = parcels.size();
    }
  };
  std::vector<std::jthread> helpers(std::min(kMostAtOnce, parcels.size()) - 1);
  for (std::jthread& helper : helpers) helper = std::jthread([&] { send_from(next++); });
  send_from(0);
  helpers.clear();
  const auto failure = std::ranges::find_if(parcels, failed);
  return failure == parcels.end() ? grpc::Status::OK : failure->sent;
}

absl::Status SendUntilStored(std::vector<Parcel> parcels, Connection& connection,
                             const Observer& observer, const std::stop_token& stop) {
  Retry retry(connection, stop);
  std::optional<uint64_t> total;
  uint64_t left_before = 0;
  while (true) {
    GPUJOB_ASSIGN_OR_RETURN(parcels, StillMissing(parcels, connection, stop));
    if (parcels.empty()) return absl::OkStatus();
    uint64_t size = 0;
    uint64_t left = 0;
    for (const Parcel& parcel : parcels) {
      size += parcel.blob.size();
      left += parcel.blob.size() - parcel.offset;
    }
    if (!total || left < left_before) retry.NoteProgress();
    total = total.value_or(size);
    left_before = left;
    Meter meter(observer, Transfer::Step::kUploading, *total - left, *total);
    GPUJOB_ASSIGN_OR_RETURN(const grpc::Status sent, SendAll(parcels, connection, meter, stop));
    if (sent.ok()) return absl::OkStatus();
    GPUJOB_RETURN_IF_ERROR(retry.After(sent));
  }
}

}  // namespace

absl::StatusOr<std::vector<v1::Blob>> UploadBlobs(Connection& connection,
                                                  std::span<const Source> sources,
                                                  const Observer& observer,
                                                  const std::stop_token& stop) {
  uint64_t total = 0;
  for (const Source& source : sources) total += source.size;
  Meter meter(observer, Transfer::Step::kHashing, 0, total);
  std::vector<v1::Blob> blobs;
  std::vector<Parcel> parcels;
  for (std::set<std::string> seen; const Source& source : sources) {
    v1::Blob& blob = blobs.emplace_back();
    GPUJOB_ASSIGN_OR_RETURN(*blob.mutable_digest(), DigestOfSource(source, meter, stop));
    blob.set_size(source.size);
    if (seen.insert(blob.digest()).second) parcels.push_back({&source, blob});
  }
  GPUJOB_RETURN_IF_ERROR(SendUntilStored(std::move(parcels), connection, observer, stop));
  return blobs;
}

}  // namespace gpujob::client
