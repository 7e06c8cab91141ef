# What GPUJOB_SANITIZE adds to the project's libraries and programs. Generated messages go without it,
# as protobuf does, and so do the libraries that are loaded into users' programs.

add_library(gpujob_sanitize INTERFACE)
if(NOT GPUJOB_SANITIZE)
  return()
endif()

# Without optimisation, which would triple the time to build, but for the loops over whole buffers.
set(hot "$<IN_LIST:$<TARGET_PROPERTY:NAME>,gpujob_contents$<SEMICOLON>gpujob_cpu$<SEMICOLON>gpujob_run>")
target_compile_options(gpujob_sanitize INTERFACE -fsanitize=${GPUJOB_SANITIZE}
                       -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 $<IF:${hot},-O1,-O0>)
target_compile_definitions(gpujob_sanitize INTERFACE _GLIBCXX_ASSERTIONS)
# As a shared library beside AddressSanitizer's, GCC's UBSan ignores log_path (its bug 94328).
target_link_options(gpujob_sanitize INTERFACE -fsanitize=${GPUJOB_SANITIZE}
                    $<$<CXX_COMPILER_ID:GNU>:-static-libasan -static-libubsan -static-libtsan>)

# Every program writes its reports here, even from the sandbox, and tests/run.py fails on any.
set(reports "${PROJECT_BINARY_DIR}/reports")
file(MAKE_DIRECTORY "${reports}")
target_compile_definitions(gpujob_sanitize INTERFACE GPUJOB_SANITIZER_REPORTS="${reports}")

add_library(gpujob_sanitizer_settings OBJECT "${PROJECT_SOURCE_DIR}/tests/sanitizers/settings.cc")
if(GPUJOB_SANITIZE STREQUAL thread)
  target_sources(gpujob_sanitizer_settings PRIVATE
                 "${PROJECT_SOURCE_DIR}/tests/sanitizers/grpc_order.cc")
  target_link_libraries(gpujob_sanitizer_settings PRIVATE gRPC::grpc)
  target_link_libraries(gpujob_sanitize INTERFACE absl::status)
  # With this macro, protobuf's headers lay out a map otherwise than its library does. libstdc++
  # still has to know.
  target_compile_options(gpujob_sanitize INTERFACE -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
endif()
target_compile_definitions(gpujob_sanitizer_settings PRIVATE GPUJOB_SANITIZER_REPORTS="${reports}")
target_sources(gpujob_sanitize INTERFACE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:gpujob_sanitizer_settings>>")
