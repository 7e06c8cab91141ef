#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace gpujob {

// Computes a SHA-256, as 64 hexadecimal digits, over bytes that come in pieces.
class Hasher {
 public:
  Hasher();

  void Add(std::string_view bytes);

  // Ends the hasher's use.
  std::string Finish();

 private:
  struct Free {
    void operator()(evp_md_ctx_st* context) const;
  };
  std::unique_ptr<evp_md_ctx_st, Free> context_;
};

std::string DigestOf(std::string_view bytes);

}  // namespace gpujob
