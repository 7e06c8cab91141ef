#include "server/worker/cuda/cuda_device.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "common/status.h"
#include "server/limits/memory.h"
#include "server/os/throttle_watch.h"
#include "server/worker/cuda/context.h"
#include "server/worker/cuda/cuda_module.h"
#include "server/worker/cuda/describe.h"
#include "server/worker/run/pattern.h"

namespace gpujob::cuda {
namespace {

using run::DeviceAddress;

// Small buffers are cut from an arena that stays, since the driver's allocator would cost more than
// the rest of a small job. It is of the size that the driver itself maps at least.
constexpr uint64_t kArenaBytes = uint64_t{2} << 20;
constexpr uint64_t kAlignment = 256;
constexpr size_t kStagingBytes = size_t{4} << 20;
// Holds compile::kPrintBudget records.
constexpr size_t kPrintFifoBytes = size_t{32} << 20;

// A client is answered before its job's worker is torn down, so memory that is free by the node's
// account may take a moment to be so.
CUresult Patiently(const auto& allocate) {
  constexpr std::chrono::milliseconds kPause{25};
  CUresult result = allocate();
  for (int tries = 0; result == CUDA_ERROR_OUT_OF_MEMORY && tries < 80; ++tries) {
    std::this_thread::sleep_for(kPause);
    result = allocate();
  }
  return result;
}

class CudaDevice final : public run::Device {
 public:
  explicit CudaDevice(std::unique_ptr<const Driver> driver)
      : driver_(std::move(driver)), context_{.driver = *driver_} {}

  absl::Status Open(Allocations allocations) {
    CUcontext& context = context_.handle;
    GPUJOB_RETURN_IF_ERROR(driver_->Check(driver_->init(0), "starting the driver"));
    GPUJOB_RETURN_IF_ERROR(driver_->Check(driver_->device_get(&gpu_, 0), "opening the GPU"));
    GPUJOB_ASSIGN_OR_RETURN(description_, DescribeGpu(*driver_, gpu_));
    GPUJOB_RETURN_IF_ERROR(
        driver_->Check(Patiently([&] { return driver_->primary_ctx_retain(&context, gpu_); }),
                       "creating a context"));
    GPUJOB_RETURN_IF_ERROR(driver_->Check(driver_->ctx_set_current(context), "using the context"));
    GPUJOB_RETURN_IF_ERROR(
        driver_->Check(driver_->ctx_set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, kPrintFifoBytes),
                       "sizing printf's FIFO"));

    GPUJOB_ASSIGN_OR_RETURN(context_.timer, Timer::Create(*driver_));
    void* staging = nullptr;
    GPUJOB_RETURN_IF_ERROR(
        driver_->Check(driver_->mem_host_alloc(&staging, kStagingBytes, 0), "pinning memory"));
    staging_ = Owned<void>(staging, {driver_->mem_free_host});
    if (allocations == Allocations::kExact) return absl::OkStatus();
    return driver_->Check(driver_->mem_alloc(&arena_, kArenaBytes), "allocating the arena");
  }

  const v1::Device& Describe() const override { return description_; }
  bool ChecksEveryAccess() const override { return false; }
  bool Usable() const override { return !context_.lost; }

  absl::Status Close() override {
    context_.lost = true;
    context_.timer = {};
    staging_.reset();
    return driver_->Check(driver_->primary_ctx_reset(gpu_), "ending the context");
  }

  absl::StatusOr<run::LoadResult> Load(const internal::Module& module) override {
    return LoadModule(context_, module, description_.limits().shared_bytes_per_block());
  }

  absl::StatusOr<DeviceAddress> Allocate(uint64_t size) override {
    size = std::max<uint64_t>(size, 1);
    const uint64_t aligned = (size + kAlignment - 1) / kAlignment * kAlignment;
    if (arena_ != 0 && aligned <= kArenaBytes - arena_used_) {
      return arena_ + std::exchange(arena_used_, arena_used_ + aligned);
    }
    CUdeviceptr address = 0;
    GPUJOB_RETURN_IF_ERROR(driver_->Check(
        Patiently([&] { return driver_->mem_alloc(&address, size); }), "allocating a buffer"));
    return allocations_.emplace_back(address);
  }

  void FreeAll() override {
    arena_used_ = 0;
    flush_ = 0;
    for (const CUdeviceptr address : std::exchange(allocations_, {})) {
      if (driver_->mem_free(address) != CUDA_SUCCESS) context_.lost = true;
    }
  }

  absl::Status Fill(DeviceAddress address, uint64_t size, uint32_t word) override {
    CUresult result = size < 4 ? CUDA_SUCCESS : driver_->memset_d32(address, word, size / 4);
    for (uint64_t at = size - (size % 4); at < size && result == CUDA_SUCCESS; ++at) {
      result = driver_->memset_d8(address + at, run::PatternByte(word, at), 1);
    }
    return driver_->Check(result, "filling a buffer");
  }

  absl::Status Write(DeviceAddress address, std::string_view bytes) override {
    return driver_->Check(driver_->memcpy_to_device(address, bytes.data(), bytes.size()),
                          "copying to the GPU");
  }

  absl::Status Read(DeviceAddress address, std::span<char> bytes) override {
    return driver_->Check(driver_->memcpy_to_host(bytes.data(), address, bytes.size()),
                          "copying from the GPU");
  }

  absl::Status Copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    return driver_->Check(driver_->memcpy_on_device(to, from, size), "copying on the GPU");
  }

  // Both ways keep the default stream busy while the events and the launch are put behind it.
  absl::Status PrepareToTime(bool cold) override {
    context_.timing = true;
    if (!cold) return context_.Stall(1);
    if (flush_ == 0) {
      GPUJOB_ASSIGN_OR_RETURN(flush_, Allocate(limits::kFlushBytes));
    }
    // A GPU that cannot pin lines in its cache refuses this.
    driver_->reset_persisting_lines();
    return Fill(flush_, limits::kFlushBytes, 0);
  }

  std::optional<bool> Throttled() override {
    if (!throttle_) throttle_.emplace(description_.uuid());
    return throttle_->Throttled();
  }

  std::span<char> Staging() override { return {static_cast<char*>(staging_.get()), kStagingBytes}; }

 private:
  std::unique_ptr<const Driver> driver_;
  CUdevice gpu_ = 0;
  Context context_;
  v1::Device description_;
  Owned<void> staging_;
  // These go with the context.
  CUdeviceptr arena_ = 0;
  uint64_t arena_used_ = 0;
  std::vector<CUdeviceptr> allocations_;
  CUdeviceptr flush_ = 0;  // One of them.
  std::optional<os::ThrottleWatch> throttle_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<run::Device>> OpenCudaDevice(Allocations allocations) {
  GPUJOB_ASSIGN_OR_RETURN(auto driver, Driver::Load());
  auto device = std::make_unique<CudaDevice>(std::move(driver));
  GPUJOB_RETURN_IF_ERROR(device->Open(allocations));
  return device;
}

}  // namespace gpujob::cuda
