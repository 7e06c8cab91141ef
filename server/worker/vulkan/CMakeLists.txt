gpujob_library(vulkan
  SOURCES api.cc bindings.cc context.cc describe.cc exposure.cc features.cc gauges.cc instance.cc
          layer_report.cc memory.cc pipeline.cc source_lines.cc spirv.cc vulkan_device.cc
          vulkan_module.cc witness.cc
  PUBLIC vulkan_headers gpujob_common gpujob_proto_internal
  PRIVATE gpujob_os gpujob_shader ${CMAKE_DL_LIBS})
target_compile_definitions(gpujob_vulkan PRIVATE SPV_ENABLE_UTILITY_CODE)
