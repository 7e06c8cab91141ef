#include "server/worker/process/injected/calls.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/worker/process/injected/activity.h"
#include "server/worker/process/injected/contract.h"
#include "server/worker/process/injected/failure_tally.h"
#include "server/worker/process/injected/launch_shape.h"
#include "server/worker/process/injected/nvidia.h"
#include "server/worker/process/injected/record.h"

namespace gpujob::injected {
namespace {

constexpr size_t kMostSuspects = 4;

struct History {
  std::mutex mutex;
  const pid_t process = getpid();
  std::set<std::string, std::less<>> launched;
  // Launched since the device was last known to be idle.
  std::vector<const std::string*> suspects;
  CUcontext context = nullptr;
  FailureTally failures;
};

// It is never destroyed, since calls go on while the process exits.
History& TheHistory() {
  static auto* const history = new History;
  return *history;
}

// What the runtime asks of the driver, or the watcher of either, is not the program's call.
thread_local int depth = 0;
thread_local CUfunction inner_kernel = nullptr;

bool ReturnsAStatus(std::string_view name) {
  return !name.starts_with("cudaGetError") && !name.starts_with("cudaCreateChannelDesc") &&
         (!name.starts_with("__") || name.starts_with("__cudaLaunch"));
}

bool MayEndAContext(std::string_view name) {
  return name.starts_with("cudaDeviceReset") || name.starts_with("cuCtxDestroy") ||
         name.starts_with("cuDevicePrimaryCtxRelease") ||
         name.starts_with("cuDevicePrimaryCtxReset");
}

void NoteFailure(const char* function, int code, const std::string& launch) {
  const Stack stack = CurrentStack();
  History& history = TheHistory();
  std::string suspects;
  bool is_last = false;
  {
    const std::lock_guard lock(history.mutex);
    const FailureTally::Verdict verdict = history.failures.Count(stack);
    if (verdict == FailureTally::Verdict::kDrop) return;
    is_last = verdict == FailureTally::Verdict::kRecordAsLast;
    for (const std::string* symbol : history.suspects) {
      suspects += (suspects.empty() ? "" : " ") + *symbol;
    }
  }
  Record({"failure", function, std::to_string(code), is_last ? "1" : "0", launch, suspects,
          Frames(stack)});
}

void AtExit() {
  if (getpid() == TheHistory().process) AwaitKernels();
}

void NoteLaunch(const char* name, CUcontext context) {
  History& history = TheHistory();
  std::unique_lock lock(history.mutex);
  auto symbol = history.launched.find(std::string_view(name));
  const bool is_new = symbol == history.launched.end();
  if (is_new) symbol = history.launched.emplace(name).first;
  std::erase(history.suspects, &*symbol);
  if (history.suspects.size() == kMostSuspects) history.suspects.erase(history.suspects.begin());
  history.suspects.push_back(&*symbol);
  history.context = context;
  lock.unlock();

  if (!is_new) return;
  // Handlers run in reverse, so only one that is set this late finds CUDA still whole.
  [[maybe_unused]] static const int set = std::atexit(AtExit);
  Record({"launch", name, Frames(CurrentStack())});
}

void NoteIdle() {
  History& history = TheHistory();
  const std::lock_guard lock(history.mutex);
  history.suspects.clear();
}

void AfterCall(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  if (call.functionReturnValue == nullptr || !ReturnsAStatus(name)) return;
  const int code = *static_cast<const int*>(call.functionReturnValue);
  if (code == CUDA_ERROR_NOT_READY) return;
  if (code != CUDA_SUCCESS) {
    NoteFailure(call.functionName, code, DescribeLaunch(call, inner_kernel));
  } else if (name.find("GraphLaunch") != std::string_view::npos) {
    NoteLaunch("cudaGraphLaunch", call.context);
  } else if (name.find("Launch") != std::string_view::npos && call.symbolName != nullptr) {
    NoteLaunch(call.symbolName, call.context);
  } else if (name.starts_with("cudaDeviceSynchronize") || name.starts_with("cuCtxSynchronize")) {
    NoteIdle();
  }
}

}  // namespace

void CUPTIAPI OnCall(void*, CUpti_CallbackDomain domain, CUpti_CallbackId, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (depth++ > 0) {
      if (domain == CUPTI_CB_DOMAIN_DRIVER_API && inner_kernel == nullptr) {
        inner_kernel = KernelOf(call);
      }
      return;
    }
    inner_kernel = nullptr;
    if (MayEndAContext(call.functionName)) AwaitKernels();
    return;
  }
  // The call that started CUDA was under way before the watcher was.
  depth = std::max(depth, 1);
  if (depth == 1) AfterCall(call);
  --depth;
}

void AwaitKernels() {
  History& history = TheHistory();
  std::unique_lock lock(history.mutex);
  CUcontext context = history.suspects.empty() ? nullptr : history.context;
  lock.unlock();

  ++depth;
  if (context != nullptr && nvidia.push_context(context) == CUDA_SUCCESS) {
    if (const CUresult result = nvidia.synchronize(); result != CUDA_SUCCESS) {
      NoteFailure(kAtExit, result, "");
    }
    nvidia.pop_context(&context);
  }
  --depth;
  NoteIdle();
  FlushActivity();
}

}  // namespace gpujob::injected
