gpujob_library(bind
  SOURCES array_notes.cc bind.cc buffer.cc buffer_table.cc expectation.cc geometry.cc image.cc
          literal.cc numbers.cc padding.cc reference.cc rejection.cc scalar.cc shader_arguments.cc
          shader_launch.cc snapshots.cc signature.cc streams.cc value_text.cc
  PUBLIC gpujob_common gpujob_proto_internal
  PRIVATE gpujob_contents)
