gpujob_library(cpu
  SOURCES
    ptx/lexer.cc ptx/parse_operand.cc ptx/parse_variable.cc ptx/parser.cc ptx/type.cc
    machine/access.cc machine/block.cc machine/global_memory.cc machine/grid.cc machine/hardware.cc
    machine/heap.cc machine/incident.cc machine/lane_scheduler.cc machine/program.cc
    machine/rendezvous.cc machine/stripe_locks.cc machine/warp.cc
    decode/decoder.cc decode/function_builder.cc decode/globals.cc decode/modifiers.cc
    decode/program_builder.cc decode/source_map.cc decode/special_registers.cc
    instructions/atomic.cc instructions/bit.cc instructions/call.cc instructions/collective.cc
    instructions/compare.cc instructions/control.cc instructions/convert.cc instructions/float.cc
    instructions/integer.cc instructions/memory.cc instructions/move.cc instructions/opcodes.cc
    instructions/packed.cc instructions/printf_format.cc instructions/runtime.cc
    instructions/steps.cc
    checks/barrier_checker.cc checks/ordering.cc checks/race_checker.cc checks/race_log.cc
    checks/read_checker.cc checks/source_probe.cc checks/traffic.cc checks/traffic_counter.cc
    cpu_device.cc cpu_module.cc fault_report.cc link.cc speculation.cc
  PUBLIC gpujob_common gpujob_proto_internal
  PRIVATE Threads::Threads)

# The host's arithmetic stands in for a GPU's: it must round as it is told, and fuse nothing.
target_compile_options(gpujob_cpu PRIVATE -frounding-math -ffp-contract=off -fno-math-errno
                       -fopenmp-simd)
