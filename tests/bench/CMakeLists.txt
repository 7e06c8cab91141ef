gpujob_program(round_trip_bench
  SOURCES bare_echo.cc callers.cc round_trip_bench.cc
  LIBRARIES gpujob_client gpujob_common gpujob_proto_grpc)
gpujob_program(vector_add_bench SOURCES vector_add_bench.cc)

# The API for the benchmark's Python half. Unlike generated code, it suits any release of protobuf.
file(GLOB protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/gpujob/v1/*.proto")
set(protoset "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpujob.protoset")
add_custom_command(
  OUTPUT "${protoset}"
  COMMAND protobuf::protoc -I "${PROJECT_SOURCE_DIR}/proto" --include_imports -o "${protoset}"
          ${protos}
  DEPENDS ${protos}
  VERBATIM)
target_sources(round_trip_bench PRIVATE "${protoset}")
