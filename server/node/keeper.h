#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "absl/status/statusor.h"
#include "server/node/cgroup.h"
#include "server/node/enclosure.h"

namespace gpujob::node {

// Gives each worker an enclosure, inspects them all ten times a second on a thread of its own, and
// takes away those that are no longer used, each with its worker's folder.
class Keeper {
 public:
  struct GiveBack {
    void operator()(Enclosure* /*enclosure*/) const { *returned = true; }
    std::atomic<bool>* returned;
  };
  // It must not outlive the keeper.
  using Lease = std::unique_ptr<Enclosure, GiveBack>;

  // Without cgroups, workers are watched.
  explicit Keeper(std::optional<CgroupTree> cgroups = std::nullopt);

  // From one thread at a time. `folder` need not exist.
  absl::StatusOr<Lease> Enclose(std::filesystem::path folder = {});

 private:
  struct Entry {
    Entry(std::unique_ptr<Enclosure> held, std::filesystem::path its_folder, bool unused)
        : enclosure(std::move(held)), folder(std::move(its_folder)), returned(unused) {}

    std::unique_ptr<Enclosure> enclosure;
    std::filesystem::path folder;
    std::atomic<bool> returned;
  };
  using Entries = std::list<Entry>;

  void Patrol(const std::stop_token& stop);
  static void TakeAwayReturned(Entries& entries);

  std::optional<CgroupTree> cgroups_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  Entries arrivals_;  // Guarded by mutex_.
  std::jthread patrol_;
};

}  // namespace gpujob::node
