#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace gpujob::cli {

// How to call one server.
struct Login {
  std::string address;
  std::string user;
  std::string token;
};

// The servers that the user has logged in to, as servers.toml has them.
struct Logins {
  // Empty if there is no file.
  static absl::StatusOr<Logins> Read();

  // Reads, changes, and replaces the file with one that only the user can read. Other processes
  // that do the same, the Python client's among them, wait meanwhile.
  static absl::StatusOr<Logins> Edit(const std::function<absl::Status(Logins&)>& change);

  // INVALID_ARGUMENT lists the names that there are.
  absl::StatusOr<Login> Named(const std::string& name) const;

  // For --server's value: a name, an address, or nothing for the default. Its address is empty if
  // there is no default, and its token if none fits.
  absl::StatusOr<Login> Choose(const std::string& server) const;

  std::filesystem::path file;
  // By name.
  std::map<std::string, Login> servers;
  // Empty for none.
  std::string usual;
};

}  // namespace gpujob::cli
