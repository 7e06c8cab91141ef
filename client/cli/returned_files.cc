#include "client/cli/returned_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "client/cli/arguments.h"
#include "client/cli/progress.h"
#include "client/cli/session.h"
#include "client/lib/local_file.h"
#include "common/blob_digest.h"
#include "common/folder_path.h"
#include "common/platform.h"
#include "common/status.h"
#include "common/text.h"
#include "common/work.h"

namespace gpujob::cli {
namespace {

namespace fs = std::filesystem;

std::string DigestOfContent(const v1::Content& content) {
  return content.has_blob() ? content.blob().digest() : DigestOf(content.data());
}

absl::StatusOr<std::string> DigestOfFile(const std::string& path, DigestForm form) {
  GPUJOB_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY | O_NOFOLLOW));
  GPUJOB_ASSIGN_OR_RETURN(const uint64_t size, FileSize(file.get()));
  return BlobDigestOf(form, size, file.get());
}

absl::Status CheckNoLinkOnTheWay(const fs::path& path) {
  std::error_code ignored;
  for (fs::path way; const fs::path& name : path) {
    way /= name;
    if (!fs::is_symlink(way, ignored)) continue;
    return absl::InvalidArgumentError(
        fmt::format("cannot save {}: {} is a link, and a job's files are never written through one",
                    path.native(), way.native()));
  }
  return absl::OkStatus();
}

bool HasName(const fs::path& path, bool (*is_it)(const std::string& name)) {
  return std::ranges::any_of(path, [&](const fs::path& name) { return is_it(name); });
}

// Some file systems do not tell cases apart.
bool IsGitName(const std::string& name) { return absl::AsciiStrToLower(name) == ".git"; }

bool IsHiddenName(const std::string& name) { return name.starts_with('.'); }

bool LooksHandwritten(const fs::path& path) {
  const std::string extension = ExtensionOf(path.native());
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  return IsSourceName(name) || extension == ".py" || extension == ".sh" || extension == ".toml" ||
         name.ends_with("makefile") || name == "cmakelists.txt";
}

class FileSaver {
 public:
  FileSaver(const FileWishes& wishes, Session& session) : wishes_(wishes), session_(session) {}

  absl::Status Save(const v1::OutputFile& file) {
    const std::string& path = file.path();
    if (!wishes_.Match(path)) {
      return absl::DataLossError(
          fmt::format("the server sent {}, which was not asked for and is not saved", path));
    }
    if (HasName(path, IsGitName)) return NoteOnce("nothing is saved into .git");
    if (!wishes_.typed && HasName(path, IsHiddenName)) {
      return NoteOnce(
          fmt::format("a hidden file is saved only by `gpujob fetch {} --output PATTERN`",
                      session_.job().id()));
    }
    GPUJOB_RETURN_IF_ERROR(CheckNoLinkOnTheWay(path));
    struct stat info = {};
    if (lstat(path.c_str(), &info) != 0) return Write(file, path);
    if (!S_ISREG(info.st_mode)) return WriteBeside(file, "is not a regular file");

    const std::string theirs = DigestOfContent(file.content());
    std::string ours = DigestOfFile(path, FormOf(theirs)).value_or("");
    const auto sent = wishes_.sent.find(path);
    if (ours == theirs || (sent != wishes_.sent.end() && sent->second == theirs)) {
      unchanged_.push_back(path);
      return absl::OkStatus();
    }
    if (sent != wishes_.sent.end() && FormOf(sent->second) != FormOf(theirs)) {
      ours = DigestOfFile(path, FormOf(sent->second)).value_or("");
    }
    if (sent != wishes_.sent.end() ? sent->second != ours : ChangedSinceSending(info)) {
      return WriteBeside(file, "has changed here since the job was sent");
    }
    if (sent == wishes_.sent.end() && LooksHandwritten(path) && !IsNamedOutright(path)) {
      return WriteBeside(file, "is a source file that was not in the job's folder");
    }
    return Write(file, path);
  }

  void Report() const {
    Console& console = session_.console();
    if (!saved_.empty()) console.Say(Style::kDim, "saved", NameSome(saved_));
    if (!unchanged_.empty()) console.Say(Style::kDim, "unchanged", NameSome(unchanged_));
  }

 private:
  static std::string NameSome(std::span<const std::string> paths) {
    constexpr size_t kMostNamed = 5;
    if (paths.size() <= kMostNamed) return fmt::format("{}", fmt::join(paths, ", "));
    return fmt::format("{} and {} more", fmt::join(paths.first(kMostNamed - 1), ", "),
                       paths.size() - kMostNamed + 1);
  }

  bool ChangedSinceSending(const struct stat& info) const {
    return std::chrono::system_clock::from_time_t(ModifyTime(info).tv_sec) +
               std::chrono::nanoseconds(ModifyTime(info).tv_nsec) >
           wishes_.sent_at;
  }

  bool IsNamedOutright(const std::string& path) const {
    return wishes_.typed && std::ranges::any_of(wishes_.patterns, [&](const fs::path& pattern) {
             return pattern.lexically_normal() == path;
           });
  }

  absl::Status NoteOnce(const std::string& note) {
    if (notes_.insert(note).second) session_.console().Note(note);
    return absl::OkStatus();
  }

  absl::Status Write(const v1::OutputFile& file, const std::string& path) {
    std::error_code ignored;  // Creating the file says what is wrong.
    fs::create_directories(fs::path(path).parent_path(), ignored);
    GPUJOB_ASSIGN_OR_RETURN(client::PendingFile pending, client::PendingFile::Create(path));
    const TransferBar bar(session_.console(), path);
    const auto write = [&](std::string_view bytes) { return pending.Write(bytes); };
    GPUJOB_RETURN_IF_ERROR(
        session_.client().Download(file.content(), write, bar.observer(), session_.stop()));
    if (file.executable()) pending.MakeExecutable();
    GPUJOB_RETURN_IF_ERROR(pending.Commit());
    saved_.push_back(path);
    return absl::OkStatus();
  }

  absl::Status WriteBeside(const v1::OutputFile& file, std::string_view reason) {
    std::string path = file.path() + ".job";
    std::error_code ignored;
    for (int copy = 2; fs::exists(fs::symlink_status(path, ignored)); ++copy) {
      path = fmt::format("{}.job{}", file.path(), copy);
    }
    session_.console().Note(
        fmt::format("{} {}, so it stays, and the job's goes to {}", file.path(), reason, path));
    return Write(file, path);
  }

  const FileWishes& wishes_;
  Session& session_;
  std::vector<std::string> saved_;
  std::vector<std::string> unchanged_;
  std::set<std::string> notes_;
};

}  // namespace

absl::StatusOr<std::string> ParseOutputPattern(const std::string& typed) {
  std::error_code ignored;
  const std::string here = (fs::current_path(ignored) / "").native();
  std::string pattern = ExpandHome(typed);
  if (pattern.starts_with('/') && pattern.starts_with(here)) pattern.erase(0, here.size());
  if (const absl::Status checked = CheckPattern(pattern); !checked.ok()) {
    return absl::InvalidArgumentError(
        fmt::format("--output: {}\nthe job's files come back to the same places under the current "
                    "folder",
                    Message(checked)));
  }
  GPUJOB_RETURN_IF_ERROR(CheckNoLinkOnTheWay(pattern));
  return pattern;
}

std::optional<FileWishes> FileWishes::Of(const v1::JobSpec& spec) {
  const v1::Process* process = ProcessOf(spec);
  if (process == nullptr || process->outputs().empty()) return std::nullopt;
  FileWishes wishes = {.patterns = {process->outputs().begin(), process->outputs().end()}};
  for (const v1::FolderEntry& entry : process->folder()) {
    if (entry.has_link() || entry.has_folder()) continue;
    wishes.sent[entry.path()] = DigestOfContent(entry.content());
  }
  return wishes;
}

bool FileWishes::Match(const std::string& path) const {
  const auto matches = [&](const std::string& pattern) { return MatchesPattern(pattern, path); };
  return CheckFolderPath(path).ok() && std::ranges::any_of(patterns, matches);
}

absl::Status SaveReturnedFiles(const FileWishes& wishes, Session& session) {
  FileSaver saver(wishes, session);
  absl::Status first_failure;
  size_t failures = 0;
  for (const v1::OutputFile& file : session.job().files()) {
    const absl::Status saved = saver.Save(file);
    first_failure.Update(saved);
    failures += saved.ok() ? 0 : 1;
    if (absl::IsCancelled(saved) || absl::IsUnavailable(saved)) break;
  }
  saver.Report();
  if (failures < 2) return first_failure;
  return {first_failure.code(), fmt::format("{}\nin all, {} were not saved", Message(first_failure),
                                            CountOf(failures, "file"))};
}

}  // namespace gpujob::cli
