// Tells ThreadSanitizer of the order that gRPC keeps. Debian's gRPC and Abseil are not
// instrumented, and synchronise through atomics and futexes, which it cannot see. The loader finds
// these definitions before the libraries' own.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <grpcpp/support/server_callback.h>
#include <sanitizer/tsan_interface.h>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace {

// The library's definition of the function that calls this.
template <typename Function>
[[gnu::noinline]] Function* Original() {
  Dl_info caller = {};
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

}  // namespace

// What is done before an operation starts happens before its tag comes out of a queue.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static auto* const original = Original<decltype(grpc_call_start_batch)>();
  if (tag != nullptr) __tsan_release(tag);
  return original(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static auto* const original = Original<decltype(grpc_completion_queue_next)>();
  const grpc_event event = original(cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE && event.tag != nullptr) __tsan_acquire(event.tag);
  return event;
}

// A call's last reference may be dropped inside the library.
void grpc::internal::ServerCallbackCall::ScheduleOnDone(bool inline_ondone) {
  static auto* const original = Original<void(ServerCallbackCall*, bool)>();
  __tsan_acquire(&callbacks_outstanding_);
  original(this, inline_ondone);
}

// So may the last thing that its cancellation waits for, of which the handler's return is one.
void grpc::internal::ServerCallbackCall::CallOnCancel(ServerReactor* reactor) {
  static auto* const original = Original<void(ServerCallbackCall*, ServerReactor*)>();
  __tsan_acquire(&on_cancel_conditions_remaining_);
  original(this, reactor);
}

// Copies of a status share its message, and the last to go frees that.
void absl::Status::UnrefNonInlined(uintptr_t rep) {
  status_internal::StatusRep* const shared = RepToPointer(rep);
  __tsan_release(shared);
  if (--shared->ref > 0) return;
  __tsan_acquire(shared);
  delete shared;
}

void absl::Mutex::Lock() {
  static auto* const original = Original<void(Mutex*)>();
  original(this);
  __tsan_acquire(this);
}

void absl::Mutex::Unlock() {
  static auto* const original = Original<void(Mutex*)>();
  __tsan_release(this);
  original(this);
}

// It gives up the mutex and takes it again without those two. gRPC's executors wait here for work.
int gpr_cv_wait(gpr_cv* cv, gpr_mu* mu, gpr_timespec abs_deadline) {
  static auto* const original = Original<decltype(gpr_cv_wait)>();
  __tsan_release(mu);
  const int timed_out = original(cv, mu, abs_deadline);
  __tsan_acquire(mu);
  return timed_out;
}
