#include "server/jobs/inquiries.h"

#include <fmt/format.h>

#include <utility>

#include "common/status.h"
#include "server/jobs/fit.h"
#include "server/jobs/from_disk.h"
#include "server/jobs/limits.h"
#include "server/jobs/refusals.h"
#include "server/jobs/result.h"

namespace gpujob::jobs {
namespace {

// The spec stays whole, as it may be submitted again. Its limits leave room for a summary.
void MakeRoomForSpec(v1::GetResponse& response) {
  v1::Job& job = *response.mutable_job();
  FitInOneMessage(job, response.spec().ByteSizeLong());
  if (response.ByteSizeLong() <= kMessageBytes) return;
  job = Summarize(job);
  job.add_notes("the result did not fit beside the spec; get the job without it");
}

// All but the spec.
absl::StatusOr<History> HistoryIn(const EventLog& log, const std::string& id) {
  if (log.finished_job() == nullptr) {
    return absl::FailedPreconditionError(fmt::format("job {} has not ended", id));
  }
  History history = {.job = *log.finished_job()};
  for (const v1::Event& event : log.all().events()) {
    if (event.has_progress()) history.progress.push_back(event.progress());
  }
  return history;
}

}  // namespace

std::shared_ptr<LifeCycle> Inquiries::FindLive(const Viewer& viewer, const std::string& id) const {
  const auto found = live_.find(id);
  if (found == live_.end() || !viewer.Sees(found->second->record().job().user())) return nullptr;
  return found->second;
}

void Inquiries::OpenLog(const Viewer& viewer, const std::string& id,
                        Done<std::shared_ptr<EventLog>> done) {
  if (const auto job = FindLive(viewer, id)) {
    done(job->record().log());
    return;
  }
  if (stopping_) {
    done(Stopping());  // The job may be a suspended one, which has no log.
    return;
  }
  const auto read = [&store = store_, viewer, id]() -> absl::StatusOr<std::shared_ptr<EventLog>> {
    GPUJOB_ASSIGN_OR_RETURN(store::StoredLog log, store.ReadLog(viewer, id));
    return std::make_shared<EventLog>(std::move(log));
  };
  finished_logs_.Get(
      viewer, id,
      [&](auto loaded) {
        FromDisk<std::shared_ptr<EventLog>>(loop_, pool_, read, std::move(loaded));
      },
      std::move(done));
}

void Inquiries::GetJob(const Viewer& viewer, const std::string& id, Done<v1::Job> done) {
  if (const auto job = FindLive(viewer, id)) {
    v1::Job copy = job->record().job();
    if (copy.phase() != v1::FINISHED) FitInOneMessage(copy);
    done(std::move(copy));
    return;
  }
  OpenLog(viewer, id, [done = std::move(done)](const auto& log) {
    log.ok() ? done(*(*log)->finished_job()) : done(log.status());
  });
}

void Inquiries::Get(const Viewer& viewer, const v1::GetRequest& request,
                    Done<v1::GetResponse> done) {
  GetJob(viewer, request.job_id(),
         [this, viewer, request, done = std::move(done)](absl::StatusOr<v1::Job> job) {
           if (!job.ok()) {
             done(job.status());
             return;
           }
           v1::GetResponse response;
           *response.mutable_job() = *std::move(job);
           if (!request.include_spec()) {
             done(std::move(response));
             return;
           }
           FromDisk<v1::GetResponse>(
               loop_, pool_,
               [&store = store_, viewer,
                response = std::move(response)]() mutable -> absl::StatusOr<v1::GetResponse> {
                 GPUJOB_ASSIGN_OR_RETURN(*response.mutable_spec(),
                                         store.ReadSpec(viewer, response.job().id()));
                 MakeRoomForSpec(response);
                 return std::move(response);
               },
               done);
         });
}

void Inquiries::GetHistory(const Viewer& viewer, const std::string& id, Done<History> done) {
  OpenLog(viewer, id, [this, id, done = std::move(done)](const auto& log) {
    absl::StatusOr<History> logged = log.ok() ? HistoryIn(**log, id) : log.status();
    if (!logged.ok()) {
      done(logged.status());
      return;
    }
    FromDisk<History>(
        loop_, pool_,
        [&store = store_, history = *std::move(logged)]() mutable -> absl::StatusOr<History> {
          GPUJOB_ASSIGN_OR_RETURN(history.spec,
                                  store.ReadSpec({history.job.user()}, history.job.id()));
          return std::move(history);
        },
        done);
  });
}

void Inquiries::List(const Viewer& viewer, const v1::ListRequest& request,
                     Done<v1::ListResponse> done) {
  FromDisk<v1::ListResponse>(
      loop_, pool_, [&store = store_, viewer, request] { return store.List(viewer, request); },
      [this, viewer, done = std::move(done)](absl::StatusOr<v1::ListResponse> page) {
        if (!page.ok()) {
          done(page.status());
          return;
        }
        // The store is not told of each phase.
        for (v1::Job& job : *page->mutable_jobs()) {
          if (const auto live = FindLive(viewer, job.id())) job = Summarize(live->record().job());
        }
        done(std::move(page));
      });
}

}  // namespace gpujob::jobs
