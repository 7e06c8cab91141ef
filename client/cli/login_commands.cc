#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/environment.h"
#include "client/cli/exit_code.h"
#include "client/cli/logins.h"
#include "client/cli/table.h"
#include "common/credential.h"
#include "common/file.h"
#include "common/status.h"
#include "common/text.h"

namespace gpujob::cli {
namespace {

absl::Status RefuseJson(const Options& options) {
  if (!options.json) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "this command has no JSON form; `gpujob devices --json` names the user");
}

// Ignoring --server would have `logout` forget another server than the one that is named.
absl::Status RefuseServerOptions(const Options& options) {
  if (options.server.empty() && !options.local) return RefuseJson(options);
  return absl::InvalidArgumentError(
      "this command calls no server, so it takes no --server or --local; to name a login, write "
      "`gpujob use NAME` or `gpujob logout NAME`");
}

// The host's, unless another server has that name.
std::string NameFor(const v1::Credential& server, const Logins& logins) {
  const std::string& address = server.address();
  const std::string host = address.substr(0, address.rfind(':'));
  const auto rival =
      ParseCredential(CredentialKind::kToken, logins.Named(host).value_or(Login()).token);
  return rival.ok() && rival->address() != address ? address : host;
}

absl::StatusOr<client::Membership> Enter(const std::string& text, const std::string& address,
                                         Session& session) {
  if (!ClaimsToBe(CredentialKind::kToken, text)) {
    return client::Client::Join(text, {.address = address}, session.stop());
  }
  GPUJOB_ASSIGN_OR_RETURN(const client::Client client,
                          client::Client::Connect({.address = address, .token = text}));
  GPUJOB_ASSIGN_OR_RETURN(const v1::DescribeResponse server, client.Describe(session.stop()));
  client::Membership membership = {.token = std::string(absl::StripAsciiWhitespace(text))};
  membership.terms.set_user(server.user());
  return membership;
}

void NoteOverrides(Console& console) {
  for (const char* variable : {"GPUJOB_SERVER", "GPUJOB_TOKEN"}) {
    if (!Environment(variable).empty())
      console.Note(fmt::format("{} is set, and outranks the default server", variable));
  }
}

}  // namespace

absl::StatusOr<int> LoginCommand(Session& session) {
  const Options& options = session.options();
  GPUJOB_RETURN_IF_ERROR(RefuseJson(options));
  if (options.local)
    return absl::InvalidArgumentError("the private daemon needs no login; leave out --local");
  // Mail may have broken it over lines.
  std::string text = absl::StrJoin(options.invite, "");
  if (text == "-") {
    GPUJOB_ASSIGN_OR_RETURN(text, ReadFile(fmt::format("/dev/fd/{}", session.input_fd())));
  }
  const bool is_token = ClaimsToBe(CredentialKind::kToken, text);
  GPUJOB_ASSIGN_OR_RETURN(
      const v1::Credential server,
      ParseCredential(is_token ? CredentialKind::kToken : CredentialKind::kInvite, text));
  // An invite must not be spent on a token that cannot be kept.
  GPUJOB_RETURN_IF_ERROR(Logins::Edit([](Logins&) { return absl::OkStatus(); }).status());

  const std::string address = options.server.empty() ? server.address() : options.server;
  session.console().SetStatus(fmt::format("waiting for {}", address));
  const absl::StatusOr<client::Membership> joined = Enter(text, address, session);
  if (absl::IsUnavailable(joined.status()) && options.server.empty()) {
    return absl::UnavailableError(Message(joined.status()) +
                                  "\nto go through `ssh -L`, add --server localhost:PORT");
  }
  GPUJOB_RETURN_IF_ERROR(joined.status());
  const auto add = [&](Logins& all) {
    all.usual =
        options.server_name.empty() ? NameFor(server, all) : ToValidUtf8(options.server_name);
    all.servers[all.usual] = {
        .address = address, .user = joined->terms.user(), .token = joined->token};
    return absl::OkStatus();
  };
  GPUJOB_ASSIGN_OR_RETURN(const Logins logins, Logins::Edit(add));

  const time_t expiry = joined->terms.expire_time().seconds();
  tm local = {};
  const std::string until =
      joined->terms.has_expire_time() && localtime_r(&expiry, &local) != nullptr
          ? fmt::format(", until {:%Y-%m-%d %H:%M}", local)
          : "";
  session.console().Data(fmt::format("logged in to {} as {}{}; jobs now go there\n", logins.usual,
                                     joined->terms.user(), until));
  NoteOverrides(session.console());
  return kExitOk;
}

absl::StatusOr<int> LogoutCommand(Session& session) {
  GPUJOB_RETURN_IF_ERROR(RefuseServerOptions(session.options()));
  std::string name = session.options().server_name;
  const auto forget = [&](Logins& all) {
    if (name.empty()) name = all.usual;
    if (name.empty()) {
      return absl::InvalidArgumentError(
          "there is no default server; `gpujob servers` lists the others");
    }
    GPUJOB_RETURN_IF_ERROR(all.Named(name).status());
    all.servers.erase(name);
    if (all.usual == name) all.usual.clear();
    return absl::OkStatus();
  };
  GPUJOB_ASSIGN_OR_RETURN(const Logins logins, Logins::Edit(forget));
  session.console().Data(fmt::format("forgot {}{}\n", name,
                                     logins.usual.empty() ? "; jobs now run on this machine" : ""));
  return kExitOk;
}

absl::StatusOr<int> UseCommand(Session& session) {
  GPUJOB_RETURN_IF_ERROR(RefuseServerOptions(session.options()));
  const auto choose = [&](Logins& all) {
    all.usual = session.options().server_name;
    return all.Named(all.usual).status();
  };
  GPUJOB_ASSIGN_OR_RETURN(const Logins logins, Logins::Edit(choose));
  session.console().Data(fmt::format("jobs now go to {}\n", logins.usual));
  NoteOverrides(session.console());
  return kExitOk;
}

absl::StatusOr<int> ServersCommand(Session& session) {
  GPUJOB_RETURN_IF_ERROR(RefuseServerOptions(session.options()));
  GPUJOB_ASSIGN_OR_RETURN(const Logins logins, Logins::Read());
  Console& console = session.console();
  if (logins.servers.empty()) {
    console.Note("you have not logged in anywhere; `gpujob login INVITE` does that");
    return kExitOk;
  }
  std::vector<Row> rows;
  rows.reserve(logins.servers.size());
  for (const auto& [name, login] : logins.servers) {
    rows.push_back({{name}, {login.address}, {login.user}, {name == logins.usual ? "yes" : ""}});
  }
  console.Out(RenderTable({{"SERVER"}, {"ADDRESS"}, {"USER"}, {"DEFAULT"}}, std::move(rows),
                          console.out_palette()));
  return kExitOk;
}

}  // namespace gpujob::cli
