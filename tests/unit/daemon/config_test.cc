#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "common/file.h"
#include "server/daemon/command_line.h"
#include "server/daemon/service.h"
#include "server/daemon/settings.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace gpujob::daemon {
namespace {

using namespace std::chrono_literals;
using node::SandboxPolicy;
using testing::AllOf;

class Configuration : public testing::Test {
 protected:
  Configuration() {
    setenv("HOME", "/home/ada", /*replace=*/1);
    unsetenv("XDG_STATE_HOME");
  }

  static absl::StatusOr<Config> FromOptions(std::vector<std::string> options) {
    options.insert(options.begin(), "gpujobd");
    std::vector<char*> words(options.size());
    std::ranges::transform(options, words.begin(), [](std::string& word) { return word.data(); });
    const auto request = ReadCommandLine(words);
    if (!request.ok()) return request.status();
    return std::get<Invocation>(*request).config;
  }

  absl::StatusOr<Config> FromFile(const std::string& text, std::vector<std::string> options = {}) {
    EXPECT_THAT(WriteFile(folder_.path() / "c.toml", text), IsOk());
    options.insert(options.end(), {"--config", folder_.path() / "c.toml"});
    return FromOptions(options);
  }

  TempFolder folder_;
};

TEST_F(Configuration, DefaultsToAPrivateSocket) {
  if (AccessToService() == ServiceAccess::kAllowed) GTEST_SKIP() << "the service is installed here";
  const Config config = Must(FromOptions({}));
  EXPECT_EQ(config.listen->ToString(), "unix:/home/ada/.local/state/gpujob/server/socket");
  EXPECT_EQ(config.node.sandbox, SandboxPolicy::kPreferred);
  EXPECT_FALSE(config.exit_when_idle);
}

TEST_F(Configuration, ReadsAFileAndLetsOptionsOutrankIt) {
  const Config config = Must(FromFile(R"(
      state = "data"
      listen = "unix:~/socket"
      log = { format = "json", level = "debug" }
      [node]
      sandbox = "required"
      jobs_per_gpu = 8
      [compile]
      timeout_seconds = 30
      cache_bytes = "1.5 GiB"
      [limits]
      stdout_bytes = 4096)",
                                      {"--log-level", "WARNING", "--exit-when-idle=0.5"}));
  EXPECT_EQ(config.state, folder_.path() / "data");
  EXPECT_EQ(config.listen->socket, "/home/ada/socket");
  EXPECT_EQ(config.log.format, LogFormat::kJson);
  EXPECT_EQ(config.log.level, LogLevel::kWarning);
  EXPECT_EQ(config.exit_when_idle, 500ms);
  EXPECT_EQ(config.node.sandbox, SandboxPolicy::kRequired);
  EXPECT_EQ(config.node.jobs_per_gpu, 8);
  EXPECT_EQ(config.node.compile_timeout, 30s);
  EXPECT_EQ(config.node.compile_cache_bytes, uint64_t{3} << 29);
  EXPECT_EQ(config.limits.stdout_bytes(), 4096);
}

TEST_F(Configuration, ReadsAFileAsWindowsSavesIt) {
  EXPECT_EQ(Must(FromFile("\xef\xbb\xbf[node]\r\njobs_per_gpu = '3'\r\n")).node.jobs_per_gpu, 3);
  EXPECT_THAT(FromFile(std::string("\xff\xfe#\0", 4)), FailsWith("save it again as UTF-8"));
}

TEST_F(Configuration, NamesEachMistakeWithItsLineAndTheNearestKey) {
  EXPECT_THAT(
      FromFile("lisen = 1\nlevel = 'info'\n[nod]\nsandbox = 1\n[log]\nstate = 'a'\nFormat = 1"),
      AllOf(FailsWith("c.toml:1: there is no setting `lisen`; did you mean `listen`?"),
            FailsWith("c.toml:2: there is no setting `level`; did you mean `log.level`?"),
            FailsWith("c.toml:4: there is no setting `nod.sandbox`; did you mean `node.sandbox`?"),
            FailsWith("`log.state`; did you mean `state`, above the first [table]?"),
            FailsWith("c.toml:7: there is no setting `log.Format`; did you mean `log.format`?")));
  EXPECT_THAT(FromFile("[log]\ncolour = 1"), FailsWith("those here are format, level"));
  EXPECT_THAT(FromFile("log = 'json'"), FailsWith("write [log] above its settings"));
  EXPECT_THAT(FromFile("\n\nstate = /var/lib"), FailsWith("c.toml:3: "));
}

TEST_F(Configuration, RefusesAValueRatherThanBendIt) {
  for (const std::string value : {"0", "-1", "2.5", "nan", "4294967297", "true", "[1]", "'two'"}) {
    EXPECT_THAT(FromFile("node.jobs_per_gpu = " + value),
                FailsWith("c.toml:1: `node.jobs_per_gpu`: expected a whole number from 1 to 64"));
  }
  EXPECT_THAT(FromFile("compile.cache_bytes = '2GB'"), FailsWith("\"512MiB\", not \"2GB\""));
  EXPECT_THAT(FromFile("state = 5"), FailsWith("expected a path, not 5"));
}

TEST_F(Configuration, KeepsAJobsSourceWithinOneMessageToAWorker) {
  EXPECT_EQ(Must(FromOptions({})).limits.source_bytes(), 64 << 20);
  EXPECT_THAT(FromFile("limits.source_bytes = '200MiB'"), IsOk());
  EXPECT_THAT(FromFile("limits.source_bytes = '201MiB'"), FailsWith("200 MiB"));
}

TEST_F(Configuration, NamesABadOption) {
  EXPECT_THAT(FromOptions({"--lisen=x"}), FailsWith("did you mean `--listen`?"));
  EXPECT_THAT(FromOptions({"start"}), FailsWith("`start` is not a command"));
  EXPECT_THAT(FromOptions({"user"}), FailsWith("`gpujobd user` needs one of: add, "));
  EXPECT_THAT(FromOptions({"--state"}), FailsWith("--state needs a value"));
  EXPECT_THAT(FromOptions({"--state", ""}), FailsWith("--state: expected a path"));
  EXPECT_THAT(FromOptions({"--log-format", "xml"}), FailsWith(R"(one of "text", "json")"));
  EXPECT_THAT(FromOptions({"--config", folder_.path() / "absent"}), FailsWith("absent"));
}

TEST_F(Configuration, AllowsAPortOnlyWithTheSandboxAndBeyondLoopbackOnlyWithTls) {
  for (const char* address : {"localhost:7070", "127.0.0.2:0", "[::1]:7070"}) {
    EXPECT_EQ(Must(FromOptions({"--listen", address})).node.sandbox, SandboxPolicy::kRequired);
  }
  for (const char* address : {"0.0.0.0:1", "[::]:1", ":1", "192.0.2.1:1"}) {
    EXPECT_THAT(FromOptions({"--listen", address}), FailsWith("needs TLS"));
    EXPECT_THAT(FromFile("tls = {certificate = 'c', key = 'k'}", {"--listen", address}), IsOk());
  }
  for (const char* address :
       {"unix:", "7070", "localhost:", "localhost:65536", "/run/socket", "127.example:1"}) {
    EXPECT_THAT(ListenAddress::Parse(address), FailsWith("write unix:PATH"));
  }
  EXPECT_THAT(FromFile("node.sandbox = 'preferred'", {"--listen", "localhost:0"}),
              FailsWith("must be \"required\""));
}

TEST_F(Configuration, HasEverySettingInTheManual) {
  const std::string manual =
      Must(ReadFile(GPUJOB_DOCS "/daemon.md")) + Must(ReadFile(GPUJOB_DOCS "/cluster.md"));
  const std::string limits = Must(ReadFile(GPUJOB_DOCS "/limits.md"));
  for (const Setting& setting : AllSettings()) {
    const std::string key(setting.key);
    const bool is_limit = key.starts_with("limits.");
    const std::string row = "| `" + (is_limit ? key.substr(key.find('.') + 1) : key) + "` |";
    EXPECT_NE((is_limit ? limits : manual).find(row), std::string::npos) << key;
  }
}

TEST_F(Configuration, MetricsAreOnLoopbackBesideAPortUnlessTheyAreNamed) {
  const auto metrics = [](std::vector<std::string> options) {
    const Config config = Must(FromOptions(std::move(options)));
    return config.metrics.address ? config.metrics.address->ToString() : "none";
  };
  EXPECT_EQ(metrics({}), "none");
  EXPECT_EQ(metrics({"--listen", "localhost:7070"}), "127.0.0.1:7071");
  EXPECT_EQ(metrics({"--listen", "localhost:0"}), "127.0.0.1:0");
  EXPECT_EQ(metrics({"--listen", "localhost:7070", "--metrics", "off"}), "none");
  EXPECT_EQ(metrics({"--metrics", "0.0.0.0:9000"}), "0.0.0.0:9000");
  for (const char* wrong : {"9000", "unix:/tmp/m", "http://localhost:9000", ""}) {
    EXPECT_THAT(FromOptions({"--metrics", wrong}), FailsWith("--metrics"));
  }
}

}  // namespace
}  // namespace gpujob::daemon
