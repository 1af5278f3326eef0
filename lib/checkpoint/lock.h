// Which instance of the plugin owns the state in its directory. Only the owner writes to that directory, the CDI
// directory, sysfs and the ResourceSlices.
#pragma once

#include <mutex>
#include <string>

#include "lib/base/files.h"

namespace intel_gpu::checkpoint {

// Thread-safe. The kernel releases its locks when the process ends.
class Lock {
 public:
  explicit Lock(std::string plugin_directory) : directory_(std::move(plugin_directory)) {}

  // False if another instance is the owner.
  absl::StatusOr<bool> TryAcquire();
  void Release();
  // Releases it, and marks this instance as a standby until it is the owner again.
  absl::Status StandBy(bool ready);

  // These are about other instances. The owner may also be a plugin that leaves no such mark, and cannot yield.
  bool OwnerCanYield() const { return IsMarked(kOwner); }
  bool HasStandby() const { return IsMarked(kStandby); }
  bool HasReadyStandby() const { return IsMarked(kReadyStandby); }

  // For the owner: locks a new file if this one was removed. kAborted if another instance has done so first.
  absl::Status Repair();

 private:
  // Each is a byte of the file `instances`, on which an instance holds a read lock.
  enum Mark { kOwner, kStandby, kReadyStandby };

  // Replaces this instance's marks by those from `first` to `last`.
  absl::Status SetMarks(Mark first, Mark last);
  bool IsMarked(Mark mark) const;

  const std::string directory_;
  const std::string path_ = directory_ + "/lock";
  const std::string marks_path_ = directory_ + "/instances";
  mutable std::mutex mutex_;
  Fd file_;  // It stays open between tries, so that removing the file does not free the lock.
  Fd marks_;
};

}  // namespace intel_gpu::checkpoint
