#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpujob/v1/node_service.pb.h"
#include "server/jobs/life_cycle.h"
#include "server/jobs/overview.h"
#include "server/store/viewer.h"

namespace gpujob::jobs {

// Shows what goes on at present, and changes nothing. It belongs to the event loop.
class Board {
 public:
  Board(const LiveJobs& jobs, const Scheduler& scheduler) : jobs_(jobs), scheduler_(scheduler) {}

  // Has `users`, and everyone else who has a job or has held a device.
  Overview Survey(std::span<const std::string> users) const;

  // Views are reused for long enough that making them takes a twentieth of the loop's time at most,
  // however many watch. With a short queue, that is no time at all.
  std::shared_ptr<const v1::MonitorResponse> ViewFor(const store::Viewer& viewer);

 private:
  v1::MonitorResponse MakeView(const store::Viewer& viewer, os::Clock::time_point now) const;
  std::vector<Overview::Node> Nodes() const;

  const LiveJobs& jobs_;
  const Scheduler& scheduler_;
  // By user. Administrators share the one that has none.
  std::map<std::optional<std::string>, std::shared_ptr<const v1::MonitorResponse>> views_;
  os::Clock::time_point views_expiry_;
};

}  // namespace gpujob::jobs
