gpujob_library(shader
  SOURCES binary.cc code.cc compile.cc constants.cc fields.cc footprint.cc glsl.cc glsl_hints.cc
          glsl_log.cc names.cc pointee.cc reflect.cc resources.cc types.cc usage.cc
  PUBLIC gpujob_findings
  PRIVATE gpujob_compile shader_libraries)

# glslang is built without the type information that UBSan's check of virtual calls needs.
if(GPUJOB_SANITIZE MATCHES undefined)
  set_source_files_properties(glsl.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
