#include "lib/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <memory>

namespace intel_gpu {
namespace {

absl::Status Failure(const char* verb, const std::string& path, int error = errno) {
  return ErrnoError(error, absl::StrCat("cannot ", verb, " ", path));
}

absl::Status SyncDirectory(const std::string& path) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd.valid() || fsync(fd.get()) != 0) return Failure("sync", path);
  return absl::OkStatus();
}

constexpr timespec kNeverAccessed[] = {{0, 0}, {0, UTIME_OMIT}};

absl::StatusOr<std::string> Read(const std::string& path, size_t limit, int flags) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags));
  if (!fd.valid()) return Failure("read", path);
  std::string content;
  char buffer[4096];
  for (bool waits = false;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd.get(), buffer, sizeof buffer));
    // Only the open must not block, so that `<(command)` can be read.
    if (count < 0 && errno == EAGAIN && !std::exchange(waits, true) && fcntl(fd.get(), F_SETFL, 0) == 0) continue;
    if (count < 0) return Failure("read", path);
    if (count == 0) return content;
    content.append(buffer, static_cast<size_t>(count));
    if (content.size() > limit) return Invalid(path, " is larger than the limit of ", limit, " bytes");
  }
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) { return Read(path, limit, 0); }

absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) return Failure("list", path);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(directory.get());
    if (entry == nullptr) break;
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return Failure("list", path);
  std::sort(names.begin(), names.end());
  return names;
}

absl::StatusOr<std::vector<std::string>> ListDirectoryIfAny(const std::string& path) {
  absl::StatusOr<std::vector<std::string>> names = ListDirectory(path);
  if (absl::IsNotFound(names.status())) return std::vector<std::string>();
  return names;
}

absl::StatusOr<std::string> ReadLink(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), target, sizeof target);
  if (size < 0) return Failure("read the link", path);
  return std::string(target, static_cast<size_t>(size));
}

bool Exists(const std::string& path) {
  struct stat info;
  return lstat(path.c_str(), &info) == 0;
}

std::optional<FileTimes> TimesOf(const std::string& path) {
  struct stat info;
  if (lstat(path.c_str(), &info) != 0) return std::nullopt;
  return FileTimes{
      .modified = std::chrono::seconds(info.st_mtim.tv_sec) + std::chrono::nanoseconds(info.st_mtim.tv_nsec),
      .accessed = info.st_atim.tv_sec != 0};
}

bool RecordsAccessTimes(const std::string& directory) {
  struct statvfs info;
  return statvfs(directory.c_str(), &info) == 0 && (info.f_flag & ST_NOATIME) == 0;
}

bool IsRemovedMount(const std::string& path) {
  struct stat info;
  return stat(path.c_str(), &info) == 0 && info.st_nlink == 0;
}

std::string BaseName(absl::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string DirectoryOf(absl::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == absl::string_view::npos ? "." : std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

absl::Status Disk::Replace(const std::string& path, absl::string_view content, Durability durability) {
  const std::string unfinished = absl::StrCat(path, kUnfinished);
  absl::Status status = Write(unfinished, content, durability);
  if (absl::IsNotFound(status)) {
    RETURN_IF_ERROR(MakeDirectories(DirectoryOf(path)));
    status = Write(unfinished, content, durability);
  }
  if (status.ok()) status = Rename(unfinished, path);
  if (!status.ok()) {
    Remove(unfinished).IgnoreError();
    return status;
  }
  return durability == Durability::kPowerLoss ? SyncDirectory(DirectoryOf(path)) : absl::OkStatus();
}

absl::Status Disk::Ensure(const std::string& path, const std::string& content) {
  const absl::StatusOr<std::string> present = Read(path, content.size(), O_NOATIME);
  return present.ok() && *present == content ? absl::OkStatus() : Replace(path, content);
}

absl::Status Disk::RemoveIf(const std::string& directory, const std::function<bool(const std::string&)>& unwanted) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectoryIfAny(directory));
  absl::Status status;
  for (const std::string& name : names) {
    if (unwanted(name)) status.Update(Remove(absl::StrCat(directory, "/", name)));
  }
  return status;
}

absl::Status Disk::MakeDirectories(const std::string& path) {
  if (mkdir(path.c_str(), ACCESSPERMS) == 0) return absl::OkStatus();  // The usual case, at a third of the cost.
  std::error_code error;
  std::filesystem::create_directories(path, error);
  return error ? Failure("make the directory", path, error.value()) : absl::OkStatus();
}

absl::Status Disk::Write(const std::string& path, absl::string_view content, Durability durability) {
  const Fd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644));
  if (!fd.valid()) return Failure("write", path);
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd.get(), content.data(), content.size()));
    if (count < 0) return Failure("write", path);
    content.remove_prefix(static_cast<size_t>(count));
  }
  futimens(fd.get(), kNeverAccessed);
  if (durability == Durability::kPowerLoss && fsync(fd.get()) != 0) return Failure("sync", path);
  return absl::OkStatus();
}

absl::Status Disk::Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : Failure("replace", to);
}

absl::Status Disk::Link(const std::string& target, const std::string& path) {
  return symlink(target.c_str(), path.c_str()) == 0 ? absl::OkStatus() : Failure("make the link", path);
}

absl::Status Disk::ClearAccessTime(const std::string& path) {
  if (utimensat(AT_FDCWD, path.c_str(), kNeverAccessed, AT_SYMLINK_NOFOLLOW) == 0) return absl::OkStatus();
  return Failure("set the times of", path);
}

absl::Status Disk::Label(const std::string& path, const std::string& context) {
  if (lsetxattr(path.c_str(), "security.selinux", context.c_str(), context.size() + 1, 0) != 0) {
    return ErrnoError(errno, "cannot set the SELinux label " + context);
  }
  std::error_code error;
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(path, error))) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectory(path));
  for (const std::string& name : names) RETURN_IF_ERROR(Label(absl::StrCat(path, "/", name), context));
  return absl::OkStatus();
}

absl::Status Disk::Remove(const std::string& path) {
  std::error_code error;
  // On a read-only disk, removing what is not there fails with EROFS.
  if (Exists(path)) std::filesystem::remove_all(path, error);
  return error ? Failure("remove", path, error.value()) : absl::OkStatus();
}

}  // namespace intel_gpu
