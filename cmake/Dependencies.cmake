# Everything that the project takes from the system. Nothing is vendored.

find_package(Threads REQUIRED)
# From release 22 on, only Protobuf's own files know what it must be linked with.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_program(GPUJOB_PYTHON python3 DOC "Writes the man pages and the completions")
include(StopToken)

if(GPUJOB_CLIENT_ONLY)
  return()
endif()

find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(jemalloc IMPORTED_TARGET jemalloc)

# The worker loads the driver and NVRTC at run time, so the build needs only their headers.
find_program(GPUJOB_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
             PATHS /usr/local/cuda REQUIRED)
file(REAL_PATH "${GPUJOB_NVCC}" nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)
cmake_path(GET nvcc_folder PARENT_PATH GPUJOB_TOOLKIT)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE "${GPUJOB_TOOLKIT}/include")

include(Shaders)

if(GPUJOB_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
endif()
