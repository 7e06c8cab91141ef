#include "client/lib/connection.h"

#include <fmt/format.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/version_info.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/lib/trust.h"
#include "common/credential.h"

#if GRPC_CPP_VERSION_MAJOR > 1 || GRPC_CPP_VERSION_MINOR >= 65
#include "absl/log/globals.h"
#define GPUJOB_GRPC_LOGS_WITH_ABSEIL
#endif

namespace gpujob::client {
namespace {

using std::chrono::milliseconds;

std::shared_ptr<grpc::Channel> OpenChannel(const Address& address,
                                           const v1::Credential& credential) {
  grpc::ChannelArguments arguments;
  // A job may be silent for minutes, so only pings can tell that the server is gone.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, this is how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 10'000);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, address.local ? 0 : 1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // These cost time on every call, or a DNS query, and Retry does their work.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // Left to itself, gRPC reads hundreds of MiB ahead of a download that waits for the disk.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20);
  arguments.SetMaxReceiveMessageSize(-1);
  const auto trust = TrustIn(credential, arguments);
  return grpc::CreateCustomChannel(address.target, trust, arguments);
}

// Of the limits, only this one passes by itself within a moment.
bool IsTooHasty(const grpc::Status& failure) {
  return failure.error_code() == grpc::OUT_OF_RANGE &&
         failure.error_message().find("calls_per_second") != std::string::npos;
}

// A broken connection shows as any of the first three. ABORTED is two uploads of one blob.
bool IsPassing(const grpc::Status& failure) {
  const grpc::StatusCode code = failure.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNKNOWN ||
         code == grpc::ABORTED || IsTooHasty(failure);
}

// gRPC has no code for a call that never left this machine; only its words tell.
bool NeverConnected(const grpc::Status& failure) {
  const std::string message = failure.error_message();
  return message.starts_with("failed to connect") || message.starts_with("DNS resolution failed");
}

// gRPC 1.51 may lose connect()'s errno to that of a file that Abseil looks for when threads
// first contend. The connection has then not failed at all.
bool IsPhantom(const grpc::Status& failure, const ConnectOptions& options) {
  return !options.address.starts_with("unix:") &&
         failure.error_message().find("No such file or directory") != std::string::npos;
}

}  // namespace

std::string PlainCause(const grpc::Status& failure) {
  struct Cause {
    std::string_view sign;
    std::string_view words;
  };
  static constexpr auto kCauses = std::to_array<Cause>({
      {"DNS resolution failed", "the host's name could not be resolved"},
      {"Connection refused", "connection refused; is gpujobd running there?"},
      {"No such file or directory", "there is no such socket; is gpujobd running?"},
      {"Permission denied", "permission denied"},
      {"http1.x server", "what answers there is not a gRPC server"},
      {kWrongKey,
       "it is not the server that invited you, or it has a new key; if so, ask for a new invite"},
      {"certificate verify failed",
       "its certificate has expired, or this machine does not trust its signer"},
      {"not in peer certificate", "its certificate is for another name than that in your invite"},
      {"wrong version number", "it does not speak TLS, as the server that invited you does"},
      {"imeout", "no answer"},
  });
  std::string message = failure.error_message();
  for (const Cause& cause : kCauses) {
    if (message.find(cause.sign) != std::string::npos) return std::string(cause.words);
  }
  constexpr std::string_view kLastError = "last error: ";
  const size_t last = message.find(kLastError);
  return last == std::string::npos ? message : message.substr(last + kLastError.size());
}

absl::StatusOr<std::shared_ptr<Connection>> Connection::Open(ConnectOptions options) {
  v1::Credential credential;
  if (!options.token.empty()) {
    GPUJOB_ASSIGN_OR_RETURN(credential, ParseCredential(CredentialKind::kToken, options.token));
    options.token = FormatCredential(CredentialKind::kToken, credential);
  }
  if (options.address.empty()) options.address = credential.address();
  GPUJOB_ASSIGN_OR_RETURN(Address address, ParseAddress(options.address));
  if (options.address.starts_with("unix:")) credential.clear_trust();
  if (!options.token.empty() && credential.trust_case() == v1::Credential::TRUST_NOT_SET &&
      !address.local) {
    return absl::InvalidArgumentError(
        fmt::format("the token is for a server without TLS, so it is not sent to {}; reach that "
                    "server through `ssh -L`",
                    options.address));
  }
  // gRPC aborts the process over any other byte in metadata.
  if (!std::ranges::all_of(options.user, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        fmt::format("the user name `{}` is not printable ASCII", options.user));
  }
  return std::make_shared<Connection>(std::move(options), std::move(address), credential);
}

Connection::Connection(ConnectOptions options, Address address, const v1::Credential& credential)
    : options_(std::move(options)),
      address_(std::move(address)),
      channel_(OpenChannel(address_, credential)),
      accounts_(channel_),
      jobs_(channel_),
      blobs_(channel_),
      node_(channel_) {}

Attempt::Attempt(const Connection& connection, const std::stop_token& stop)
    : on_stop_(stop, BreakOff{&context_}) {
  const std::string& user = connection.options_.user;
  if (!user.empty()) context_.AddMetadata("gpujob-user", user);
  const std::string& token = connection.options_.token;
  if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
}

void Retry::NoteProgress() {
  connection_.reached_ = true;
  first_failure_.reset();
  failures_ = 0;
}

absl::Status Retry::After(const grpc::Status& failure) {
  if (stop_.stop_requested()) return Stopped();
  if (!NeverConnected(failure)) connection_.reached_ = true;
  if (!IsPassing(failure)) {
    return {static_cast<absl::StatusCode>(failure.error_code()), failure.error_message()};
  }

  const ConnectOptions& options = connection_.options_;
  // A job may be silent for hours. A stream that stood for a while was not part of the last outage.
  const auto stood = std::chrono::steady_clock::now() - attempt_began_;
  if (!NeverConnected(failure) && stood > std::chrono::seconds(1)) NoteProgress();

  const bool reached = connection_.reached_;
  if (!reached && !options.wait_for_server) {
    // A channel repeats its last failure without looking, so a later call has to look again.
    const bool stale = connection_.refused_.exchange(true) && failures_ == 0;
    const bool phantom = IsPhantom(failure, options) && failures_ < 2;
    if (!stale && !phantom) return Unreachable("cannot reach", failure);
  } else {
    const auto now = std::chrono::steady_clock::now();
    if (!first_failure_) first_failure_ = now;
    absl::Status cause = Unreachable(reached ? "lost" : "cannot reach", failure);
    if (now - *first_failure_ >= options.patience) return cause;
    if (options.on_retry && failure.error_code() != grpc::ABORTED && !IsTooHasty(failure)) {
      GPUJOB_RETURN_IF_ERROR(options.on_retry(cause));
    }
  }
  Pause();
  attempt_began_ = std::chrono::steady_clock::now();
  return stop_.stop_requested() ? Stopped() : absl::OkStatus();
}

absl::Status Retry::Unreachable(std::string_view what, const grpc::Status& failure) const {
  const std::string& proxy = connection_.address_.proxy;
  // This is all that a server with TLS tells a client without.
  const bool stranger = connection_.options_.token.empty() && !connection_.reached_ &&
                        !connection_.options_.address.starts_with("unix:") &&
                        (PlainCause(failure).ends_with("Socket closed") ||
                         PlainCause(failure).ends_with("reset by peer"));
  return absl::UnavailableError(fmt::format(
      "{} the server at {}: {}{}", what, connection_.options_.address,
      stranger ? "it hung up; if it is a lab's server, run `gpujob login INVITE` first"
               : PlainCause(failure),
      proxy.empty()
          ? ""
          : fmt::format(" (through the proxy {}; add the host to no_proxy to go direct)", proxy)));
}

void Retry::Pause() {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const milliseconds pause(10 << std::min(failures_++, 6));
  std::condition_variable_any().wait_for(lock, stop_, pause, [] { return false; });

  // A channel connects only while a thread waits on it, and a call that fails at once does not.
  grpc::experimental::ChannelResetConnectionBackoff(connection_.channel_.get());
  connection_.channel_->WaitForConnected(std::chrono::system_clock::now() + milliseconds(200));
}

void SilenceTransport() {
  if (std::getenv("GRPC_VERBOSITY") != nullptr) return;
#ifdef GPUJOB_GRPC_LOGS_WITH_ABSEIL
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  gpr_set_log_function([](gpr_log_func_args*) {});
#endif
}

absl::Status Stopped() { return absl::CancelledError("stopped"); }

}  // namespace gpujob::client
