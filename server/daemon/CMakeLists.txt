gpujob_library(daemon
  SOURCES account.cc command_line.cc config.cc config_file.cc contact.cc control.cc daemon.cc
          idle_watch.cc listen_address.cc logging.cc setting_value.cc settings.cc signals.cc
          commands/command.cc commands/drain.cc commands/expiry.cc commands/init.cc
          commands/invites.cc commands/register_change.cc commands/terms.cc commands/backup.cc
          commands/agent_token.cc commands/agents.cc commands/serve_as_agent.cc service.cc
  PUBLIC gpujob_api spdlog::spdlog
  PRIVATE gpujob_cluster_grpc gpujob_node nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

gpujob_program(gpujobd SOURCES main.cc LIBRARIES gpujob_daemon gpujob_node)
# A small job spends a fifth of its time in glibc's allocator. Sanitizers bring their own.
if(jemalloc_FOUND AND NOT GPUJOB_SANITIZE AND NOT GPUJOB_FUZZ)
  target_sources(gpujobd PRIVATE allocator.cc)
  target_link_libraries(gpujobd PRIVATE PkgConfig::jemalloc)
endif()
gpujob_manual(gpujobd 8)
