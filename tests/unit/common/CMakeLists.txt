gpujob_test(common
  SOURCES blob_digest_test.cc folder_path_test.cc number_test.cc source_text_test.cc text_test.cc
  LIBRARIES gpujob_common)
