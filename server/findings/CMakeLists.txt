gpujob_library(findings
  SOURCES access_costs.cc checks.cc explain.cc finding.cc hints.cc launch_limits.cc
          memory_faults.cc quote.cc race.cc refine.cc report.cc stops.cc warp_numbers.cc
  PUBLIC gpujob_common gpujob_proto_internal)
