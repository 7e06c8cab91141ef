gpujob_library(store
  SOURCES account.cc blob_store.cc copy.cc database.cc disk.cc disk_room.cc eviction.cc
          job_remover.cc job_store.cc migration.cc schema.cc shelf.cc state_lock.cc storage.cc
          sweeper.cc upload.cc
  PUBLIC gpujob_common gpujob_os
  PRIVATE SQLite::SQLite3 Threads::Threads)
