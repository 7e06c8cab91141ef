#include "common/credential.h"

#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509.h>

#include <algorithm>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "common/digest.h"
#include "common/openssl.h"

namespace gpujob {
namespace {

constexpr size_t kChecksumBytes = 4;

std::string_view NameOf(CredentialKind kind) {
  return kind == CredentialKind::kInvite ? "invite" : "token";
}

std::string PrefixOf(CredentialKind kind) { return fmt::format("gpujob_{}_", NameOf(kind)); }

std::string RawDigestOf(std::string_view bytes) { return absl::HexStringToBytes(DigestOf(bytes)); }

std::string WithChecksum(const std::string& bytes) {
  return bytes + RawDigestOf(bytes).substr(0, kChecksumBytes);
}

// Neither kind has a space or anything outside ASCII, such as a space of no width.
std::string WithoutPadding(std::string_view text) {
  std::string kept(text);
  std::erase_if(kept, [](char c) { return !absl::ascii_isgraph(c); });
  return kept;
}

}  // namespace

std::string NewSecret() {
  std::string secret(kSecretBytes, 0);
  if (RAND_bytes(reinterpret_cast<unsigned char*>(secret.data()), kSecretBytes) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return secret;
}

std::string FormatCredential(CredentialKind kind, const v1::Credential& credential) {
  return PrefixOf(kind) + absl::WebSafeBase64Escape(WithChecksum(credential.SerializeAsString()));
}

bool ClaimsToBe(CredentialKind kind, std::string_view text) {
  return WithoutPadding(text).starts_with(PrefixOf(kind));
}

absl::StatusOr<v1::Credential> ParseCredential(CredentialKind kind, std::string_view text) {
  if (kind == CredentialKind::kToken && ClaimsToBe(CredentialKind::kInvite, text)) {
    return absl::InvalidArgumentError("this is an invite, not a token; give it to `gpujob login`");
  }
  if (!ClaimsToBe(kind, text)) {
    return absl::InvalidArgumentError(
        fmt::format("this is no {}; one begins with `{}`", NameOf(kind), PrefixOf(kind)));
  }
  std::string bytes;
  v1::Credential credential;
  if (absl::WebSafeBase64Unescape(WithoutPadding(text).substr(PrefixOf(kind).size()), &bytes)) {
    const std::string message =
        bytes.substr(0, bytes.size() - std::min(bytes.size(), kChecksumBytes));
    if (WithChecksum(message) == bytes && credential.ParseFromString(message)) return credential;
  }
  return absl::InvalidArgumentError(
      fmt::format("the {} is cut short or mistyped; copy all of it again", NameOf(kind)));
}

absl::StatusOr<std::string> KeyDigestOf(std::string_view pem) {
  const Owned<X509, X509_free> certificate(
      PEM_read_bio_X509(ReaderOf(pem).get(), nullptr, nullptr, nullptr));
  if (!certificate) return absl::InvalidArgumentError("it is not a certificate in PEM form");
  const X509_PUBKEY* key = X509_get_X509_PUBKEY(certificate.get());
  std::string encoded(std::max(i2d_X509_PUBKEY(key, nullptr), 0), 0);
  auto* end = reinterpret_cast<unsigned char*>(encoded.data());
  if (encoded.empty() || i2d_X509_PUBKEY(key, &end) <= 0) {
    return absl::InvalidArgumentError("the certificate's key cannot be read");
  }
  return RawDigestOf(encoded);
}

}  // namespace gpujob
