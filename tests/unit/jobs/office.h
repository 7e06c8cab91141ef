#pragma once

#include <spdlog/spdlog.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "server/jobs/job_desk.h"
#include "server/jobs/limits.h"
#include "server/node/services.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"
#include "tests/unit/jobs/memory_node.h"

namespace gpujob::jobs {

// A JobDesk over a real store, with calls that wait, all for one user.
class Office {
 public:
  // Starts from a copy of `state`, if one is given. For a running office, that copy is what a kill
  // would have left.
  explicit Office(const std::filesystem::path& state = {}, v1::NodeInfo node = NodeWith({"H100"}))
      : node_(*loop_, std::move(node)) {
    spdlog::set_level(spdlog::level::off);
    if (!state.empty()) copy(state, folder(), std::filesystem::copy_options::recursive);
    storage_ = Must(
        store::Storage::Open(folder(), {}, [this](std::string_view) { return terms_.limits; }));
    desk_.emplace(JobDesk::Parts{*loop_, pool_, *storage_},
                  [this](std::string_view) { return terms_; });
    desk_->roll().Add(node_);
    EXPECT_THAT(desk_->Recover(), IsOk());
  }
  ~Office() {
    Stop();
    pool_.Drain();
  }

  const std::filesystem::path& folder() const { return folder_.path(); }
  const std::vector<internal::Pass>& executed() const { return node_.executed(); }
  Terms& terms() { return terms_; }
  os::EventLoop& loop() { return *loop_; }
  node::Services services() { return {*loop_, pool_, *storage_}; }
  MemoryNode& node() { return node_; }
  JobDesk& desk() { return *desk_; }

  void RunUntil(const std::function<bool()>& reached) {
    using namespace std::chrono_literals;
    for (const auto deadline = os::Clock::now() + 60s; !reached();) {
      if (os::Clock::now() > deadline) throw std::runtime_error("gave up waiting");
      const auto timer = loop_->After(1ms, [this] { loop_->Stop(); });
      loop_->Run();
    }
  }

  // `method` is the desk's, or that of its inquiries.
  template <typename T, typename Method, typename Owner, typename... Arguments>
  absl::StatusOr<T> Call(Method Owner::* method, const Arguments&... arguments) {
    std::optional<absl::StatusOr<T>> answer;
    Owner& owner = std::get<Owner&>(std::tie(desk(), desk().inquiries()));
    (owner.*method)(arguments..., [&](absl::StatusOr<T> result) { answer = std::move(result); });
    RunUntil([&] { return answer.has_value(); });
    return *answer;
  }

  absl::StatusOr<v1::Job> TrySubmit(const v1::JobSpec& spec, const std::string& request_id = "") {
    return Call<v1::Job>(&JobDesk::Submit, Submission{"ada", spec, request_id});
  }
  std::string Submit(const v1::JobSpec& spec, const std::string& request_id = "") {
    return Must(TrySubmit(spec, request_id)).id();
  }
  v1::Job Cancel(const std::string& id) {
    return Must(Call<v1::Job>(&JobDesk::Cancel, Viewer{"ada"}, id));
  }
  std::shared_ptr<EventLog> Log(const std::string& id) {
    return Must(Call<std::shared_ptr<EventLog>>(&Inquiries::OpenLog, Viewer{"ada"}, id));
  }
  v1::Job Await(const std::string& id) {
    const std::shared_ptr<EventLog> log = Log(id);
    RunUntil([&] { return log->finished_job() != nullptr; });
    return *log->finished_job();
  }

  void Stop() {
    bool stopped = false;
    desk_->Stop([&] { stopped = true; });
    RunUntil([&] { return stopped; });
  }

 private:
  Terms terms_{.limits = DefaultLimits()};
  TempFolder folder_;
  std::unique_ptr<os::EventLoop> loop_ = Must(os::EventLoop::Create());
  std::unique_ptr<store::Storage> storage_;
  ThreadPool pool_{1};
  MemoryNode node_;
  std::optional<JobDesk> desk_;
};

inline v1::JobSpec ExclusiveSpin(uint32_t retries = 0) {
  v1::JobSpec spec = SpecOf("spin");
  spec.mutable_placement()->set_exclusive(true);
  spec.mutable_limits()->set_retries(retries);
  return spec;
}

}  // namespace gpujob::jobs
