gpujob_library(cluster
  SOURCES protocol.cc wire.cc
          # At the head.
          foresight.cc grants.cc hub.cc remote_node.cc
          slurm/allocator.cc slurm/commands.cc slurm/runner.cc
          # At an agent.
          agent.cc blob_cache.cc errand.cc
  PUBLIC gpujob_os gpujob_proto_agent gpujob_store gpujob_users
  PRIVATE spdlog::spdlog)
