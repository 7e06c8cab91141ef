#include "server/worker/cuda/cuda_module.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "common/status.h"
#include "common/text.h"
#include "server/worker/compile/print_budget.h"
#include "server/worker/cuda/assertions.h"
#include "server/worker/cuda/capture.h"
#include "server/worker/cuda/error_kinds.h"
#include "server/worker/cuda/streams.h"

namespace gpujob::cuda {
namespace {

using internal::Fault;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

class CudaModule final : public run::LoadedModule {
 public:
  CudaModule(Context& context, Owned<CUmod_st> handle, const internal::Module& module)
      : context_(context),
        driver_(context.driver),
        handle_(std::move(handle)),
        prints_(module.cubin().find("vprintf") != std::string::npos),
        asserts_(module.cubin().find("__assertfail") != std::string::npos),
        may_trap_(module.ptx().empty() || module.ptx().find("trap;") != std::string::npos) {
    for (const internal::SourceText& source : module.sources()) files_.push_back(source.path());
  }

  absl::Status FindSymbols(const internal::Module& module, uint32_t shared_limit) {
    for (const internal::Kernel& kernel : module.kernels()) {
      GPUJOB_RETURN_IF_ERROR(AddKernel(kernel, shared_limit));
    }
    if (!prints_) return absl::OkStatus();
    const CUresult found =
        driver_.module_get_global(&print_counter_, nullptr, handle_.get(), compile::kPrintCounter);
    // A user's own cubin has none.
    if (found == CUDA_ERROR_NOT_FOUND) return absl::OkStatus();
    GPUJOB_RETURN_IF_ERROR(driver_.Check(found, "finding the print counter"));
    return PrimePrinting();
  }

  uint32_t MaxThreadsPerBlock(int kernel) const override { return kernels_[kernel].most_threads; }

  absl::StatusOr<uint32_t> ResidentBlocks(int kernel, uint32_t threads,
                                          uint32_t dynamic_shared_bytes) override {
    int blocks = 0;
    GPUJOB_RETURN_IF_ERROR(driver_.Check(
        driver_.resident_blocks(&blocks, kernels_[kernel].function, threads, dynamic_shared_bytes),
        "computing occupancy"));
    return blocks;
  }

  absl::StatusOr<run::LaunchResult> Launch(int kernel, const run::LaunchShape& shape,
                                           std::string_view parameters,
                                           const run::PrintSink& print) override {
    GPUJOB_ASSIGN_OR_RETURN(const Captures captures, Prepare());
    context_.timing = false;
    CUresult outcome =
        Start(kernels_[kernel], shape, std::string(parameters), nullptr, context_.timer);
    if (outcome == CUDA_SUCCESS) {
      const auto busy = [&] { return driver_.stream_query(nullptr) == CUDA_ERROR_NOT_READY; };
      GPUJOB_RETURN_IF_ERROR(Wait(busy, captures.printed.get(), print));
      outcome = driver_.stream_synchronize(nullptr);
    }
    GPUJOB_RETURN_IF_ERROR(Forward(captures.printed.get(), print));
    if (outcome != CUDA_SUCCESS) return Diagnose(outcome, captures.complaints.get());
    float ms = 0;
    GPUJOB_RETURN_IF_ERROR(driver_.Check(
        driver_.event_elapsed_time(&ms, context_.timer.start.get(), context_.timer.end.get()),
        "timing the kernel"));
    return Completed(ms);
  }

  absl::StatusOr<run::OverlapResult> Overlap(std::span<const run::StreamLaunch> launches,
                                             const run::PrintSink& print,
                                             const run::WaitSink& waiting) override {
    if (launches.size() == 1) return LoadedModule::Overlap(launches, print, waiting);
    GPUJOB_ASSIGN_OR_RETURN(const Captures captures, Prepare());
    GPUJOB_ASSIGN_OR_RETURN(Streams streams, Streams::Create(driver_, launches));
    // Making the streams has used up the lead that PrepareToTime gave.
    if (std::exchange(context_.timing, false))
      GPUJOB_RETURN_IF_ERROR(context_.Stall(launches.size()));
    streams.Start([&](const run::StreamLaunch& launch, CUstream stream, const Timer& timer) {
      return Start(kernels_[launch.kernel], launch.shape, launch.parameters, stream, timer);
    });
    GPUJOB_RETURN_IF_ERROR(
        Wait([&] { return streams.Poll(waiting); }, captures.printed.get(), print));
    const CUresult outcome = streams.Finish();
    GPUJOB_RETURN_IF_ERROR(Forward(captures.printed.get(), print));
    run::OverlapResult result = streams.Result();
    GPUJOB_ASSIGN_OR_RETURN(result.all, outcome == CUDA_SUCCESS
                                            ? Completed(result.all.kernel_ms)
                                            : Diagnose(outcome, captures.complaints.get()));
    return result;
  }

  absl::StatusOr<run::DeviceAddress> AddressOf(const std::string& symbol) override {
    CUdeviceptr address = 0;
    GPUJOB_RETURN_IF_ERROR(
        driver_.Check(driver_.module_get_global(&address, nullptr, handle_.get(), symbol.c_str()),
                      "finding a variable"));
    return address;
  }

 private:
  struct Entry {
    CUfunction function = nullptr;
    int most_threads = 0;
    bool cooperative = false;
    std::vector<uint32_t> parameter_offsets;
  };

  // Each is null if the module has no use for it.
  struct Captures {
    std::unique_ptr<Capture> printed;
    std::unique_ptr<Capture> complaints;
  };

  absl::Status AddKernel(const internal::Kernel& kernel, uint32_t shared_limit) {
    Entry& entry = kernels_.emplace_back(Entry{.cooperative = kernel.cooperative()});
    for (const internal::Parameter& parameter : kernel.parameters()) {
      entry.parameter_offsets.push_back(parameter.offset());
    }
    GPUJOB_RETURN_IF_ERROR(driver_.Check(
        driver_.module_get_function(&entry.function, handle_.get(), kernel.symbol().c_str()),
        "finding the kernel"));
    const auto read = [&](int& value, CUfunction_attribute which) {
      return driver_.Check(driver_.func_get_attribute(&value, which, entry.function),
                           "reading the kernel's limits");
    };
    int static_shared = 0;
    GPUJOB_RETURN_IF_ERROR(read(entry.most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    GPUJOB_RETURN_IF_ERROR(read(static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    // This only lifts the limit of 48 KiB. A launch still takes no more than it asks for.
    return driver_.Check(
        driver_.func_set_attribute(entry.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   std::max(0, static_cast<int>(shared_limit) - static_shared)),
        "opting into shared memory");
  }

  absl::Status PrimePrinting() {
    CUfunction primer = nullptr;
    GPUJOB_RETURN_IF_ERROR(
        driver_.Check(driver_.module_get_function(&primer, handle_.get(), compile::kPrintPrimer),
                      "finding printf"));
    return driver_.Check(
        driver_.launch_kernel(primer, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
        "setting up printf");
  }

  absl::Status ResetPrintCounter() {
    if (print_counter_ == 0) return absl::OkStatus();
    return driver_.Check(driver_.memset_d32(print_counter_, 0, 2), "resetting the print counter");
  }

  absl::StatusOr<Captures> Prepare() {
    Captures captures;
    if (prints_) {
      GPUJOB_ASSIGN_OR_RETURN(captures.printed, Capture::Begin(stdout));
    }
    if (asserts_) {
      GPUJOB_ASSIGN_OR_RETURN(captures.complaints, Capture::Begin(stderr));
    }
    // This may be another thread than the one that opened the device.
    GPUJOB_RETURN_IF_ERROR(
        driver_.Check(driver_.ctx_set_current(context_.handle), "using the context"));
    GPUJOB_RETURN_IF_ERROR(ResetPrintCounter());
    return captures;
  }

  CUresult Start(const Entry& kernel, const run::LaunchShape& shape, std::string parameters,
                 CUstream stream, const Timer& timer) const {
    std::vector<void*> arguments;
    arguments.reserve(kernel.parameter_offsets.size());
    for (const uint32_t offset : kernel.parameter_offsets) arguments.push_back(&parameters[offset]);
    const auto launch = [&](auto function, auto... rest) {
      return function(kernel.function, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0],
                      shape.block[1], shape.block[2], shape.dynamic_shared_bytes, stream,
                      arguments.data(), rest...);
    };
    CUresult result = driver_.event_record(timer.start.get(), stream);
    if (result != CUDA_SUCCESS) return result;
    result = kernel.cooperative ? launch(driver_.launch_cooperative)
                                : launch(driver_.launch_kernel, nullptr);
    return result == CUDA_SUCCESS ? driver_.event_record(timer.end.get(), stream) : result;
  }

  // The driver's own wait would spin on a core for as long as the kernel runs. This one spins only
  // at first, and never adds more than a twentieth to the time.
  static absl::Status Wait(const auto& busy, Capture* printed, const run::PrintSink& print) {
    const auto start = std::chrono::steady_clock::now();
    while (busy()) {
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      if (waited < 2ms) continue;
      GPUJOB_RETURN_IF_ERROR(Forward(printed, print));
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 20, 5ms));
    }
    return absl::OkStatus();
  }

  static absl::Status Forward(Capture* printed, const run::PrintSink& print) {
    if (printed == nullptr) return absl::OkStatus();
    GPUJOB_ASSIGN_OR_RETURN(const std::string text, printed->Take());
    if (!text.empty()) print(text);
    return absl::OkStatus();
  }

  absl::StatusOr<run::LaunchResult> Completed(double ms) {
    uint64_t prints = 0;
    if (print_counter_ != 0) {
      GPUJOB_RETURN_IF_ERROR(driver_.Check(
          driver_.memcpy_to_host(&prints, print_counter_, sizeof prints), "counting prints"));
    }
    return run::LaunchResult{.kernel_ms = ms, .output_lost = prints > compile::kPrintBudget};
  }

  absl::StatusOr<run::LaunchResult> Diagnose(CUresult outcome, Capture* complaints) {
    context_.lost = true;
    run::LaunchResult result;
    if (complaints != nullptr) {
      GPUJOB_ASSIGN_OR_RETURN(const std::string text, complaints->Take());
      result.faults = ParseAssertions(text, files_);
    }
    const Fault::Kind kind = KindOfError(outcome, may_trap_);
    if (kind == Fault::OUT_OF_MEMORY) {
      result.faults.push_back(run::DriverFault(kind, "the kernel's stack and local arrays"));
    } else if (kind != Fault::ASSERT) {
      result.faults.push_back(run::DriverFault(kind, driver_.Explain(outcome)));
    } else if (result.faults.empty()) {
      result.faults.push_back(run::DriverFault(kind, ""));
    }
    return result;
  }

  Context& context_;
  const Driver& driver_;
  Owned<CUmod_st> handle_;
  bool prints_;
  bool asserts_;
  bool may_trap_;
  std::vector<std::string> files_;
  std::vector<Entry> kernels_;
  CUdeviceptr print_counter_ = 0;
};

}  // namespace

absl::StatusOr<run::LoadResult> LoadModule(Context& context, const internal::Module& module,
                                           uint32_t shared_limit) {
  const Driver& driver = context.driver;
  std::array<char, 4096> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule handle = nullptr;
  const CUresult result = driver.module_load(&handle, module.cubin().data(), options.size(),
                                             options.data(), values.data());
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    return run::LoadResult{
        .faults = {run::DriverFault(Fault::OUT_OF_MEMORY, "the module's variables")}};
  }
  if (RefusesModule(result)) {
    const std::string text = log[0] == 0 ? driver.Explain(result) : ToValidUtf8(log.data());
    return run::LoadResult{.faults = {run::DriverFault(Fault::BAD_MODULE, text)}};
  }
  GPUJOB_RETURN_IF_ERROR(driver.Check(result, "loading the module"));
  auto loaded = std::make_unique<CudaModule>(
      context, Owned<CUmod_st>(handle, {driver.module_unload}), module);
  GPUJOB_RETURN_IF_ERROR(loaded->FindSymbols(module, shared_limit));
  return run::LoadResult{.module = std::move(loaded)};
}

}  // namespace gpujob::cuda
