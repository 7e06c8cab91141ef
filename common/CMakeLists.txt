gpujob_library(common
  SOURCES blob_digest.cc credential.cc digest.cc element_type.cc file.cc folder_path.cc platform.cc
          source_text.cc status.cc text.cc thread_pool.cc version.cc
          # What the terminal and the reports say alike.
          bench_words.cc figures.cc job_words.cc subgroup_words.cc sweep_words.cc
  PUBLIC gpujob_proto absl::status absl::statusor absl::strings fmt::fmt
  PRIVATE OpenSSL::Crypto Threads::Threads)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS GPUJOB_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_features(gpujob_common PUBLIC cxx_std_20)
target_compile_options(gpujob_common PUBLIC ${GPUJOB_STOP_TOKEN_OPTION})

# It needs a long double that is wider than Apple's processors have, and no client needs it.
if(NOT GPUJOB_CLIENT_ONLY)
  target_sources(gpujob_common PRIVATE number.cc)
  set_source_files_properties(number.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
