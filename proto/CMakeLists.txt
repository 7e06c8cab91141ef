# Generates and builds one library from .proto files. With GRPC it holds only their services.
function(gpujob_proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GRPC" "" "PROTOS;PUBLIC")
  set(out "${CMAKE_CURRENT_BINARY_DIR}")
  if(arg_GRPC)
    set(suffix grpc.pb)
    set(generator "--grpc_out=${out}"
                  "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  else()
    set(suffix pb)
    set(generator "--cpp_out=${out}")
  endif()

  set(sources)
  foreach(proto IN LISTS arg_PROTOS)
    set(input "${CMAKE_CURRENT_SOURCE_DIR}/gpujob/${proto}.proto")
    set(stem "${out}/gpujob/${proto}.${suffix}")
    add_custom_command(
      OUTPUT "${stem}.cc" "${stem}.h"
      COMMAND protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" ${generator} "${input}"
      DEPENDS "${input}"
      VERBATIM)
    list(APPEND sources "${stem}.cc")
  endforeach()

  add_library(gpujob_${name} STATIC ${sources})
  target_include_directories(gpujob_${name} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
  target_link_libraries(gpujob_${name} PUBLIC ${arg_PUBLIC})
  # The linker may take gRPC's templates from here, and ThreadSanitizer must see their atomics.
  if(arg_GRPC AND GPUJOB_SANITIZE STREQUAL thread)
    target_link_libraries(gpujob_${name} PRIVATE $<BUILD_INTERFACE:gpujob_sanitize>)
  endif()
endfunction()

gpujob_proto_library(proto
  PROTOS v1/account_service v1/benchmark v1/blob_service v1/content v1/device v1/finding v1/inspection v1/job
         v1/job_service v1/node_service v1/spec
  PUBLIC protobuf::libprotobuf)

gpujob_proto_library(proto_grpc GRPC
  PROTOS v1/account_service v1/blob_service v1/job_service v1/node_service
  PUBLIC gpujob_proto gRPC::grpc++)

if(NOT GPUJOB_CLIENT_ONLY)
  gpujob_proto_library(proto_internal
    PROTOS internal/fault internal/library internal/module internal/ncu_report internal/pass internal/plan
           internal/worker
    PUBLIC gpujob_proto)
  gpujob_proto_library(proto_agent
    PROTOS internal/agent internal/agent_service
    PUBLIC gpujob_proto_internal)
  gpujob_proto_library(proto_agent_grpc GRPC
    PROTOS internal/agent_service
    PUBLIC gpujob_proto_agent gRPC::grpc++)
endif()
