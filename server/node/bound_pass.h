#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/blob_digest.h"
#include "gpujob/internal/worker.pb.h"
#include "server/findings/finding.h"
#include "server/node/compiled.h"
#include "server/node/node.h"

namespace gpujob::node {

// What a pass is for, as in internal::Pass.
struct PassTerms {
  internal::Tool tool = internal::TOOL_UNSPECIFIED;
  bool silent = false;
  bool optional = false;
  findings::Findings vague;
  // It is a program or a command.
  bool process = false;
  bool shader = false;
  // Its device has tools that can make a vague finding exact.
  bool refinable = false;
  // The work may run again for that, however long it takes.
  bool thorough = false;
};

// A pass that is compiled and bound.
struct BoundPass {
  std::string user;
  PassTerms terms;
  // Of the worker that it needs.
  size_t role = 0;
  std::shared_ptr<const Compiled> compiled;
  internal::ExecuteRequest request;
  // Of the device's memory, the worker's own included.
  MemoryNeed memory;
  // As internal::Pass::gpu_memory_bytes.
  uint64_t memory_limit = 0;
  uint64_t host_memory_bytes = 0;
  // Of the large blobs that it makes.
  DigestForm digest_form = DigestForm::kPlain;
};

}  // namespace gpujob::node
