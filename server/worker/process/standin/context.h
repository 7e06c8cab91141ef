#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <source_location>
#include <string>
#include <string_view>

#include "server/worker/process/injected/failure_tally.h"
#include "server/worker/process/standin/pending_writes.h"
#include "server/worker/process/standin/wire.h"

namespace gpujob::standin {

struct Allocation {
  bool registered() const { return borrowed && type == cudaMemoryTypeHost; }

  uint64_t size = 0;
  cudaMemoryType type = cudaMemoryTypeDevice;
  // No call frees it: a variable, or the program's own memory that it has registered.
  bool borrowed = false;
};

struct Event {
  bool timed = true;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

// The program's side of the device. Work is done when it is ordered, but as on a GPU, what a kernel
// prints and how it ends show only once the program has waited for it.
class Context {
 public:
  // Connects on first use. Gives the error that every call must now fail with, if there is one.
  cudaError_t Enter();
  Answer Ask(const Order& order);
  // With `text` in the tray.
  Answer Ask(Order order, std::string_view text);

  // Takes the answer to a launch.
  void Defer(const Answer& answer);
  bool doomed() const { return deferred_ != cudaSuccess; }
  cudaError_t Synchronize();
  cudaError_t sticky() const { return sticky_; }

  // Makes `error` the thread's last, and records it if it is the call's own.
  cudaError_t Conclude(cudaError_t error, std::string_view function);
  // Makes a record that has only frames, unless it has been made before.
  void RecordOnce(const char* kind, const std::string& frames);

  // Does work that a GPU would not make the host wait for.
  void Enqueue(const std::function<void()>& work);

  // Each also sets what the host can reach of the arena, so that a dangling pointer crashes it.
  void Adopt(uint64_t address, const Allocation& allocation);
  void Forget(uint64_t address);
  // The allocation that `pointer` lies in, or null.
  const std::pair<const uint64_t, Allocation>* Find(const void* pointer) const;
  bool Knows(cudaStream_t stream) const;

  std::recursive_mutex mutex;
  std::map<uint64_t, Allocation> allocations;
  std::map<cudaStream_t, std::pair<unsigned, int>> streams;  // With flags and priority.
  std::map<cudaEvent_t, Event> events;
  PendingWrites pending;
  // Handles are never used twice, so a stale one is noticed.
  uintptr_t next_handle = 0x1000;
  // For the record of the call that is about to fail, as injected/contract.h has it.
  std::string failed_launch;

 private:
  cudaError_t Connect();

  int process_ = 0;
  cudaError_t deferred_ = cudaSuccess;
  cudaError_t sticky_ = cudaSuccess;
  std::string printed_;
  std::string complaints_;
  injected::FailureTally failures_;
  std::set<std::string> recorded_;
};

// It is never destroyed, since calls go on while the process exits.
Context& TheContext();
cudaError_t& LastError();

// Valid once the context has connected.
inline Header& TheHeader() { return *reinterpret_cast<Header*>(kArenaAddress); }      // NOLINT
inline char* Tray() { return reinterpret_cast<char*>(kArenaAddress + kTrayOffset); }  // NOLINT

inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline void* PointerTo(uint64_t address) { return reinterpret_cast<void*>(address); }  // NOLINT

// Records that the program needs `what`, and ends it: to go on could give a wrong answer.
[[noreturn]] void Lack(const std::string& what);

// One call of the runtime's. `body` takes the context, and gives the call's error.
template <typename Body>
cudaError_t Call(const Body& body, std::source_location caller = std::source_location::current()) {
  Context& context = TheContext();
  const std::scoped_lock lock(context.mutex);
  const cudaError_t standing = context.Enter();
  return context.Conclude(standing == cudaSuccess ? body(context) : standing,
                          caller.function_name());
}

// For the end of a call that has a result.
template <typename T, typename Value>
cudaError_t Give(T* result, const Value& value) {
  if (result == nullptr) return cudaErrorInvalidValue;
  *result = static_cast<T>(value);
  return cudaSuccess;
}

}  // namespace gpujob::standin
