#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "gpujob/v1/job_service.pb.h"
#include "server/jobs/event_log.h"
#include "server/jobs/life_cycle.h"
#include "server/jobs/shared_loads.h"
#include "server/os/event_loop.h"
#include "server/store/job_store.h"

namespace gpujob::jobs {

using node::Done;
using store::Viewer;

// A finished job, what was asked for, and the phases that it went through.
struct History {
  v1::Job job;
  v1::JobSpec spec;
  std::vector<v1::Progress> progress;
};

// Answers for unfinished jobs from memory, and for finished ones from the store. One that the
// viewer does not see is NOT_FOUND. It belongs to a JobDesk, and calls each `done` as that does.
class Inquiries {
 public:
  Inquiries(os::EventLoop& loop, ThreadPool& pool, store::JobStore& store, const LiveJobs& live)
      : loop_(loop), pool_(pool), store_(store), live_(live) {}

  // Null unless the job is in memory.
  std::shared_ptr<LifeCycle> FindLive(const Viewer& viewer, const std::string& id) const;

  void GetJob(const Viewer& viewer, const std::string& id, Done<v1::Job> done);
  void OpenLog(const Viewer& viewer, const std::string& id, Done<std::shared_ptr<EventLog>> done);
  void Get(const Viewer& viewer, const v1::GetRequest& request, Done<v1::GetResponse> done);
  // FAILED_PRECONDITION until the job has ended.
  void GetHistory(const Viewer& viewer, const std::string& id, Done<History> done);
  void List(const Viewer& viewer, const v1::ListRequest& request, Done<v1::ListResponse> done);

  // From now on, a job that is not in memory is UNAVAILABLE.
  void OnStopping() { stopping_ = true; }

 private:
  os::EventLoop& loop_;
  ThreadPool& pool_;
  store::JobStore& store_;
  const LiveJobs& live_;
  SharedLoads<EventLog> finished_logs_;
  bool stopping_ = false;
};

}  // namespace gpujob::jobs
