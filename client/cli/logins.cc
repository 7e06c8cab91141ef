#include "client/cli/logins.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <toml++/toml.h>

#include <sstream>
#include <vector>

#include "client/cli/local_paths.h"
#include "client/lib/local_file.h"
#include "common/credential.h"
#include "common/status.h"

namespace gpujob::cli {
namespace {

absl::Status ReadLogins(const toml::table& top, Logins& logins) {
  logins.usual = top["default"].value_or("");
  const toml::table* servers = top["servers"].as_table();
  if (servers == nullptr) return absl::OkStatus();
  for (const auto& [name, node] : *servers) {
    const toml::node_view entry(node);
    Login& login =
        logins.servers[std::string(name.str())] = {.address = entry["address"].value_or(""),
                                                   .user = entry["user"].value_or(""),
                                                   .token = entry["token"].value_or("")};
    if (login.address.empty()) {
      return absl::InvalidArgumentError(fmt::format("{}:{}: the server `{}` has no address",
                                                    logins.file.native(), name.source().begin.line,
                                                    name.str()));
    }
  }
  return absl::OkStatus();
}

absl::Status WriteLogins(const Logins& logins) {
  toml::table entries;
  for (const auto& [name, login] : logins.servers) {
    entries.insert(
        name,
        toml::table{{"address", login.address}, {"user", login.user}, {"token", login.token}});
  }
  std::ostringstream text;
  text << "# Written by `gpujob login`. Whoever reads a token can act as you.\n"
       << toml::table{{"default", logins.usual}, {"servers", entries}} << '\n';

  // Its replacement takes this one's permissions.
  const absl::StatusOr<UniqueFd> old = OpenFile(logins.file, O_WRONLY | O_CREAT);
  GPUJOB_RETURN_IF_ERROR(client::AsFileError(old.status()));
  fchmod(old->get(), S_IRUSR | S_IWUSR);
  GPUJOB_ASSIGN_OR_RETURN(client::PendingFile pending, client::PendingFile::Create(logins.file));
  GPUJOB_RETURN_IF_ERROR(pending.Write(text.str()));
  return pending.Commit();
}

absl::StatusOr<UniqueFd> LockLogins() {
  std::filesystem::path file = LoginsFile();
  if (file.empty()) {
    return absl::InvalidArgumentError(
        "there is no place to keep a login; set HOME or XDG_CONFIG_HOME");
  }
  std::error_code error;
  create_directories(file.parent_path(), error);
  if (error) {
    return absl::InvalidArgumentError(
        fmt::format("cannot create {}: {}", file.parent_path().native(), error.message()));
  }
  absl::StatusOr<UniqueFd> lock = OpenFile(file.replace_extension(".lock"), O_WRONLY | O_CREAT);
  GPUJOB_RETURN_IF_ERROR(client::AsFileError(lock.status()));
  flock(lock->get(), LOCK_EX);  // Where the file system has no locks, it goes on without.
  return lock;
}

// Such a token goes only to its own server, wherever that turns out to be.
bool KnowsItsServer(const Login& login) {
  const auto credential = ParseCredential(CredentialKind::kToken, login.token);
  return credential.ok() && credential->trust_case() != v1::Credential::TRUST_NOT_SET;
}

}  // namespace

absl::StatusOr<Logins> Logins::Read() {
  Logins logins = {.file = LoginsFile()};
  if (std::error_code ignored; !exists(logins.file, ignored)) return logins;
  const absl::StatusOr<std::string> text = ReadFile(logins.file);
  GPUJOB_RETURN_IF_ERROR(client::AsFileError(text.status()));
  try {
    GPUJOB_RETURN_IF_ERROR(ReadLogins(toml::parse(*text), logins));
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(fmt::format("{}:{}: {}", logins.file.native(),
                                                  error.source().begin.line, error.description()));
  }
  return logins;
}

absl::StatusOr<Logins> Logins::Edit(const std::function<absl::Status(Logins&)>& change) {
  GPUJOB_ASSIGN_OR_RETURN(const UniqueFd lock, LockLogins());
  GPUJOB_ASSIGN_OR_RETURN(Logins logins, Read());
  GPUJOB_RETURN_IF_ERROR(change(logins));
  GPUJOB_RETURN_IF_ERROR(WriteLogins(logins));
  return logins;
}

absl::StatusOr<Login> Logins::Named(const std::string& name) const {
  if (servers.contains(name)) return servers.at(name);
  std::vector<std::string> names;
  names.reserve(servers.size());
  for (const auto& [known, login] : servers) names.push_back(known);
  return absl::InvalidArgumentError(
      fmt::format("you have not logged in to a server named `{}`{}", name,
                  names.empty() ? "" : fmt::format("; you have {}", fmt::join(names, ", "))));
}

absl::StatusOr<Login> Logins::Choose(const std::string& server) const {
  if (server.empty()) return usual.empty() ? Login() : Named(usual);
  if (servers.contains(server) ||
      (!servers.empty() && server.find_first_of(":/") == std::string::npos)) {
    return Named(server);
  }
  Login fallback = Named(usual).value_or(Login());
  if (fallback.address == server) return fallback;
  for (const auto& [name, login] : servers) {
    if (login.address == server) return login;
  }
  // It may be a tunnel to the usual one.
  return Login{.address = server, .token = KnowsItsServer(fallback) ? fallback.token : ""};
}

}  // namespace gpujob::cli
