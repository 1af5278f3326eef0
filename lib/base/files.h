// Reading and changing files. Errors name the path; what is missing is kNotFound.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/fd.h"
#include "lib/base/status.h"

namespace intel_gpu {

// Refuses a file of more than `limit` bytes. Does not wait for a pipe that has no writer.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);
// The names in a directory, sorted.
absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path);
// The same, but a missing directory is an empty one.
absl::StatusOr<std::vector<std::string>> ListDirectoryIfAny(const std::string& path);
absl::StatusOr<std::string> ReadLink(const std::string& path);
// True also for a dangling link.
bool Exists(const std::string& path);
// True for the mount of a directory that has since been removed. It is still there, but can hold nothing.
bool IsRemovedMount(const std::string& path);

struct FileTimes {
  std::chrono::nanoseconds modified;
  // Whether the file was read, or the link followed, since Disk wrote it or cleared its access time.
  bool accessed = false;
};
// Of a link itself. Empty if there is no such file.
std::optional<FileTimes> TimesOf(const std::string& path);
// False on a file system that is mounted with `noatime`.
bool RecordsAccessTimes(const std::string& directory);

std::string BaseName(absl::string_view path);
std::string DirectoryOf(absl::string_view path);

// What a change must survive.
enum class Durability { kProcessCrash, kPowerLoss };

// Every change that the plugin makes to a file goes through here, so that a test can fail or stop any one of them.
class Disk {
 public:
  // The ending of a file that Replace is still writing. One left by a crash can be removed.
  static constexpr absl::string_view kUnfinished = ".tmp";

  virtual ~Disk() = default;

  // Readers see the old content or the new, never a part. Makes missing directories. One writer per path at a time.
  absl::Status Replace(const std::string& path, absl::string_view content,
                       Durability durability = Durability::kProcessCrash);
  // The same, unless the file has that content already. So on a full disk, a file that is right is not an error.
  absl::Status Ensure(const std::string& path, const std::string& content);
  // Removes the entries of `directory` whose names are `unwanted`. Goes on after an error, and returns the first.
  absl::Status RemoveIf(const std::string& directory, const std::function<bool(const std::string&)>& unwanted);

  virtual absl::Status MakeDirectories(const std::string& path);
  virtual absl::Status Write(const std::string& path, absl::string_view content, Durability durability);
  virtual absl::Status Rename(const std::string& from, const std::string& to);
  virtual absl::Status Link(const std::string& target, const std::string& path);
  virtual absl::Status ClearAccessTime(const std::string& path);
  // Sets the SELinux context of a file, or of a directory and all that is in it.
  virtual absl::Status Label(const std::string& path, const std::string& context);
  // Removes a file, or a directory with all that is in it. What is already gone is not an error.
  virtual absl::Status Remove(const std::string& path);
};

}  // namespace intel_gpu
