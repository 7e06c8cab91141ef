#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "server/worker/compile/elf_file.h"

namespace gpujob::compile {

// The entries of a cubin's .debug_info, with the attributes that describe types. It accepts any
// bytes, and refers to the file's.
class DebugInfo {
 public:
  enum class Tag : uint16_t {
    kNone = 0,
    kArray = 0x01,
    kClass = 0x02,
    kEnum = 0x04,
    kPointer = 0x0f,
    kReference = 0x10,
    kStruct = 0x13,
    kTypedef = 0x16,
    kUnion = 0x17,
    kInheritance = 0x1c,
    kNumber = 0x24,
    kConst = 0x26,
    kVariable = 0x34,
    kVolatile = 0x35,
    kRestrict = 0x37,
    kVoid = 0x3b,
  };

  struct Entry {
    Tag tag = Tag::kNone;
    std::string_view name;
    uint64_t type = 0;  // For At.
    uint64_t size = 0;
    uint64_t encoding = 0;           // Of a number.
    uint64_t count = 0;              // Of a subrange.
    int64_t value = 0;               // Of an enumerator.
    std::optional<uint64_t> offset;  // Of a member that is not static.
    bool bit_field = false;
    std::vector<const Entry*> children;
  };

  explicit DebugInfo(const ElfFile& elf);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;

  // These give an entry without a tag where there is none.
  const Entry& At(uint64_t reference) const;
  const Entry& Variable(std::string_view name) const;

 private:
  std::map<uint64_t, Entry> entries_;
  Entry none_;
};

}  // namespace gpujob::compile
