gpujob_library(node
  SOURCES comparison_plan.cc compile_cache.cc compiled.cc device_health.cc disk_cache.cc execution.cc gpu_role.cc
          host_role.cc launcher.cc local_node.cc memory_use.cc memory_watch.cc pass_files.cc
          preparation.cc printed_text.cc printer.cc process_files.cc process_preparation.cc
          sandbox.cc settlement.cc station.cc survey.cc syscall_filter.cc tool_status.cc toolkit.cc
          vulkan_role.cc vulkan_trial.cc worker_pool.cc worker_process.cc worker_quota.cc
          # What a sweep's names come to in the code.
          swept_macros.cc unused_axes.cc
          # What reads a GPU.
          gpu_probe.cc telemetry.cc
          # What bounds a worker.
          allowance.cc cgroup.cc keeper.cc watched_enclosure.cc
  PUBLIC gpujob_findings gpujob_os gpujob_proto_internal gpujob_store
  PRIVATE gpujob_bind PkgConfig::seccomp spdlog::spdlog)
set_source_files_properties(toolkit.cc PROPERTIES
  COMPILE_DEFINITIONS GPUJOB_BUILD_TOOLKIT="${GPUJOB_TOOLKIT}" SKIP_UNITY_BUILD_INCLUSION ON)
