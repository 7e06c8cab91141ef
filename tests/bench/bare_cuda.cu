// bare_cuda ELEMENTS RUNS: copies integers up from pinned memory, adds 100 and copies them down.
// Prints the milliseconds of each run, as soon as its answer has been verified.

#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void add100(int* data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 100; }

static void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "bare_cuda: %s: %s\n", what, cudaGetErrorString(cudaGetLastError()));
  std::exit(1);
}

int main(int argc, char** argv) {
  Require(argc == 3, "it takes ELEMENTS and RUNS");
  const int elements = std::atoi(argv[1]);
  const size_t bytes = elements * sizeof(int);
  int* host = nullptr;
  int* device = nullptr;
  Require(cudaMallocHost(&host, bytes) == cudaSuccess && cudaMalloc(&device, bytes) == cudaSuccess,
          "allocating");
  for (int run = 0; run < std::atoi(argv[2]); ++run) {
    for (int i = 0; i < elements; ++i) host[i] = run + i;
    const auto start = std::chrono::steady_clock::now();
    cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice);
    add100<<<elements / 1024, 1024>>>(device);
    cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost);
    cudaStreamSynchronize(nullptr);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    for (int i = 0; i < elements; ++i) Require(host[i] == run + i + 100, "wrong answer");
    std::printf("%f\n", took.count());
    std::fflush(stdout);
  }
}
