// jemalloc's settings. By default its arenas multiply with the cores, and each keeps for ten
// seconds what a large transfer has freed; without a thread to give that back, until its next use.

extern "C" {
// NOLINTNEXTLINE(*-non-const-global-variables, *-use-internal-linkage): jemalloc looks for it.
const char* malloc_conf = "narenas:4,dirty_decay_ms:1000,background_thread:true";
}
