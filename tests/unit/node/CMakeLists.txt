gpujob_test(node
  SOURCES cgroup_test.cc disk_cache_test.cc keeper_test.cc memory_use_test.cc printed_text_test.cc
          sandbox_test.cc settlement_test.cc station_test.cc tool_status_test.cc worker_pool_test.cc
          worker_process_test.cc worker_quota_test.cc fake_nvml.cc gpu_probe_test.cc
          telemetry_test.cc throttle_watch_test.cc vulkan_trial_test.cc
  LIBRARIES gpujob_node)
add_dependencies(node_test gpujob-worker)
# It stands in for NVML.
set_target_properties(node_test PROPERTIES ENABLE_EXPORTS ON)
