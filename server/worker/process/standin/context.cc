#include "server/worker/process/standin/context.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "server/worker/process/injected/record.h"
#include "server/worker/process/standin/host_watch.h"

namespace gpujob::standin {
namespace {

constexpr size_t kMostHeldBack = 1 << 20;

void Flush(std::string& text, FILE* stream) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
  text.clear();
}

// From "cudaError_t gpujob::standin::cudaFree(void*)".
std::string NameIn(std::string_view signature) {
  signature = signature.substr(0, signature.find('('));
  return std::string(signature.substr(signature.find_last_of(" :") + 1));
}

// Whole slots, so that neighbours stay one mapping.
void Protect(uint64_t address, uint64_t size, int access) {
  if (InArena(address)) mprotect(PointerTo(address), SlotOf(size), access);
}

template <typename Transfer>
bool Whole(size_t size, const Transfer& transfer) {
  ssize_t done = transfer();
  while (done < 0 && errno == EINTR) done = transfer();
  return std::cmp_equal(done, size);
}

}  // namespace

Context& TheContext() {
  static auto* const context = new Context;
  return *context;
}

cudaError_t& LastError() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void Lack(const std::string& what) {
  injected::Record({"lacking", what, injected::Frames(injected::CurrentStack())});
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

cudaError_t Context::Connect() {
  // Only the arena is sealed, so no file of the program's own is taken for it.
  if (fcntl(kArenaDescriptor, F_GET_SEALS) != (F_SEAL_SHRINK | F_SEAL_GROW)) {
    Lack("CUDA in a process that has closed the descriptors it began with");
  }
  if (mmap(PointerTo(kArenaAddress), kArenaBytes, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, kArenaDescriptor,
           0) != PointerTo(kArenaAddress)) {
    Lack("a program that leaves no addresses for managed memory, as under AddressSanitizer");
  }
  process_ = getpid();
  if (int32_t none = 0;
      !std::atomic_ref(TheHeader().process).compare_exchange_strong(none, process_)) {
    Lack("CUDA in a second process");
  }
  WatchTheHost();
  std::atexit([] {
    Context& context = TheContext();
    const std::unique_lock lock(context.mutex, std::try_to_lock);
    if (lock && context.process_ == getpid()) context.Synchronize();
  });
  return cudaSuccess;
}

cudaError_t Context::Enter() {
  if (process_ == 0) return Connect();
  // CUDA does not survive a fork.
  return process_ == getpid() ? sticky_ : cudaErrorInitializationError;
}

Answer Context::Ask(const Order& order) {
  Answer answer;
  if (!Whole(sizeof order,
             [&] { return send(kSocketDescriptor, &order, sizeof order, MSG_NOSIGNAL); }) ||
      !Whole(sizeof answer, [&] { return recv(kSocketDescriptor, &answer, sizeof answer, 0); })) {
    Lack("this program to its end: the emulator was lost");
  }
  if (answer.fault && order.verb != Verb::kLaunch) sticky_ = static_cast<cudaError_t>(answer.error);
  return answer;
}

Answer Context::Ask(Order order, std::string_view text) {
  order.size = text.copy(Tray(), kTrayBytes);
  return Ask(order);
}

void Context::Defer(const Answer& answer) {
  printed_.append(Tray(), answer.value);
  complaints_.append(Tray() + answer.value);
  deferred_ = static_cast<cudaError_t>(answer.error);
  if (printed_.size() > kMostHeldBack) Flush(printed_, stdout);
}

cudaError_t Context::Synchronize() {
  pending.Settle();
  Flush(printed_, stdout);
  Flush(complaints_, stderr);
  if (sticky_ == cudaSuccess) sticky_ = deferred_;
  return sticky_;
}

cudaError_t Context::Conclude(cudaError_t error, std::string_view function) {
  const std::string launch = std::exchange(failed_launch, "");
  if (error == cudaSuccess) return error;
  LastError() = error;
  if (error == sticky_) return error;
  using Verdict = injected::FailureTally::Verdict;
  const injected::Stack stack = injected::CurrentStack();
  if (const Verdict verdict = failures_.Count(stack); verdict != Verdict::kDrop) {
    injected::Record({"failure", NameIn(function), std::to_string(error),
                      verdict == Verdict::kRecordAsLast ? "1" : "0", launch, "",
                      injected::Frames(stack)});
  }
  return error;
}

void Context::RecordOnce(const char* kind, const std::string& frames) {
  if (recorded_.size() < injected::kMostPlaces && recorded_.insert(kind + frames).second) {
    injected::Record({kind, frames});
  }
}

void Context::Enqueue(const std::function<void()>& work) {
  if (!TheHeader().wants_races || !IsWatchingTheHost()) return work();
  const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (blocking != nullptr && *blocking == '1') return work();
  std::vector<PendingWrites::Range> shared;
  for (auto one = allocations.lower_bound(kArenaAddress);
       one != allocations.end() && InArena(one->first); ++one) {
    shared.push_back({one->first, one->second.size});
  }
  pending.Watch(shared, work);
}

void Context::Adopt(uint64_t address, const Allocation& allocation) {
  allocations[address] = allocation;
  Protect(address, allocation.size, PROT_READ | PROT_WRITE);
}

void Context::Forget(uint64_t address) {
  pending.Settle();
  Protect(address, allocations.extract(address).mapped().size, PROT_NONE);
}

const std::pair<const uint64_t, Allocation>* Context::Find(const void* pointer) const {
  auto found = allocations.upper_bound(AddressOf(pointer));
  if (found == allocations.begin()) return nullptr;
  --found;
  return AddressOf(pointer) - found->first < found->second.size ? &*found : nullptr;
}

bool Context::Knows(cudaStream_t stream) const {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread ||
         streams.contains(stream);
}

}  // namespace gpujob::standin
