gpujob_library(jobs
  SOURCES announcer.cc blob_desk.cc event_log.cc fair_queue.cc fit.cc forecast.cc holdings.cc
          job_desk.cc job_id.cc job_record.cc journal.cc known_fields.cc life_cycle.cc limits.cc
          modes/bench.cc modes/subgroups.cc modes/sweep.cc modes/sweep_points.cc sweep_validation.cc
          modes/check.cc modes/debug.cc modes/mode.cc modes/plans.cc modes/profile.cc modes/run.cc
          bookings.cc fleet.cc placement.cc process_validation.cc quota.cc recent_use.cc restoration.cc result.cc
          scheduler.cc seat.cc shader_validation.cc validation.cc wait.cc watcher.cc
          # What only looks on.
          board.cc gpu_tally.cc inquiries.cc ledger.cc
  PUBLIC gpujob_expand gpujob_findings gpujob_os gpujob_proto_internal gpujob_store
  PRIVATE gpujob_statistics spdlog::spdlog)
