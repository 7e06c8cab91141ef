// round_trip_bench gpujobd|peer|echo ADDRESS ADD100.CU DEVICE ELEMENTS FIRST JOBS IN_FLIGHT WARM_UP
// round_trip_bench serve-echo BYTES
//
// The one load generator for every server. Job N adds 100 to the ELEMENTS integers that count up
// from FIRST + N, and is verified outside its timed part. WARM_UP small jobs go first, untimed. It
// prints lines of a name and a value: "ms" for each job, the phases of large ones, and
// "per_second".

#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "common/file.h"
#include "common/status.h"
#include "tests/bench/bare_echo.h"
#include "tests/bench/callers.h"

namespace gpujob::bench {
namespace {

constexpr int kBlock = 1024;

struct Load {
  std::string source;
  std::string device;
  int32_t addend = 0;
  int32_t elements = 0;
  int32_t first = 0;
  int32_t jobs = 0;
};

using Figures = std::vector<std::pair<std::string, double>>;

// The bytes of first, first + 1, ...
std::string Counting(int32_t first, int32_t elements) {
  std::string bytes(elements * sizeof(int32_t), '\0');
  for (int32_t i = 0; i < elements; ++i) {
    const int32_t value = first + i;
    std::memcpy(&bytes[i * sizeof(value)], &value, sizeof(value));
  }
  return bytes;
}

v1::JobSpec Add100(const Load& load, std::string input) {
  v1::JobSpec spec;
  spec.mutable_placement()->set_device(load.device);
  v1::File& file = *spec.add_files();
  file.set_path("add100.cu");
  file.mutable_content()->set_data(load.source);
  spec.mutable_kernels()->set_source(file.path());
  v1::Launch& launch = *spec.mutable_kernels()->add_launches();
  launch.set_kernel("add100");
  launch.add_grid(std::to_string(load.elements / kBlock));
  launch.add_block(std::to_string(kBlock));
  v1::Argument& argument = *launch.add_arguments();
  argument.set_name("data");
  v1::Array& array = *argument.mutable_value()->mutable_array();
  array.set_type(v1::I32);
  array.add_shape(load.elements);
  array.mutable_content()->set_data(std::move(input));
  spec.add_outputs()->set_name("data");
  return spec;
}

// From the input's bytes to the answer's.
absl::Status TimeOneJob(const Caller& call, const Load& load, int32_t first, Figures& figures) {
  std::string input = Counting(first, load.elements);
  Phases phases;
  const Clock::time_point start = Clock::now();
  GPUJOB_ASSIGN_OR_RETURN(
      const std::string answer,
      call(Add100(load, std::move(input)), load.elements > kBlock ? &phases : nullptr));
  figures.emplace_back("ms", MillisecondsBetween(start, Clock::now()));
  figures.insert(figures.end(), phases.begin(), phases.end());
  if (answer == Counting(first + load.addend, load.elements)) return absl::OkStatus();
  return absl::DataLossError(fmt::format("wrong answer to the job that counts from {}", first));
}

// Each caller has a thread, and takes the next job as soon as it has an answer.
absl::StatusOr<Figures> Apply(const Load& load, const std::vector<Caller>& callers) {
  std::atomic<int32_t> next = 0;
  const auto work = [&](const Caller& call) -> absl::StatusOr<Figures> {
    Figures own;
    for (int32_t job = next++; job < load.jobs; job = next++) {
      GPUJOB_RETURN_IF_ERROR(TimeOneJob(call, load, load.first + job, own));
    }
    return own;
  };
  const Clock::time_point start = Clock::now();
  std::vector<std::future<absl::StatusOr<Figures>>> threads;
  threads.reserve(callers.size());
  for (const Caller& call : callers) threads.push_back(std::async(std::launch::async, work, call));
  Figures all;
  for (auto& thread : threads) {
    GPUJOB_ASSIGN_OR_RETURN(const Figures own, thread.get());
    all.insert(all.end(), own.begin(), own.end());
  }
  all.emplace_back("per_second", 1000.0 * load.jobs / MillisecondsBetween(start, Clock::now()));
  return all;
}

absl::Status Main(const std::vector<std::string>& words) {
  if (uint64_t bytes = 0;
      words.size() == 2 && words[0] == "serve-echo" && absl::SimpleAtoi(words[1], &bytes)) {
    return ServeEcho(bytes);
  }
  Load load;
  int in_flight = 0;
  int warm_up_jobs = 0;
  if (words.size() != 9 || !absl::SimpleAtoi(words[4], &load.elements) ||
      !absl::SimpleAtoi(words[5], &load.first) || !absl::SimpleAtoi(words[6], &load.jobs) ||
      !absl::SimpleAtoi(words[7], &in_flight) || !absl::SimpleAtoi(words[8], &warm_up_jobs)) {
    return absl::InvalidArgumentError("its arguments are at the top of round_trip_bench.cc");
  }
  GPUJOB_ASSIGN_OR_RETURN(load.source, ReadFile(words[2]));
  load.device = words[3];
  load.addend = words[0] == "echo" ? 0 : 100;
  std::vector<Caller> callers(in_flight);
  for (Caller& caller : callers) {
    GPUJOB_ASSIGN_OR_RETURN(caller, Connect(words[0], words[1]));
  }

  Load warm_up = load;
  warm_up.elements = kBlock;
  warm_up.jobs = warm_up_jobs;
  warm_up.first = -warm_up.jobs;
  GPUJOB_RETURN_IF_ERROR(Apply(warm_up, callers).status());
  GPUJOB_ASSIGN_OR_RETURN(const Figures figures, Apply(load, callers));
  for (const auto& [name, value] : figures) fmt::print("{} {}\n", name, value);
  return absl::OkStatus();
}

}  // namespace
}  // namespace gpujob::bench

int main(int argc, char** argv) {
  const absl::Status status = gpujob::bench::Main({argv + 1, argv + argc});
  if (status.ok()) return 0;
  fmt::print(stderr, "round_trip_bench: {}\n", gpujob::Message(status));
  return 1;
}
