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
  absl::Status StandBy();
  // True while another instance has yielded and still runs.
  bool HasStandby() const;

  // For the owner: locks a new file if this one was removed. kAborted if another instance has done so first.
  absl::Status Repair();

  const std::string& path() const { return path_; }

 private:
  const std::string directory_;
  const std::string path_ = directory_ + "/lock";
  const std::string standby_path_ = directory_ + "/standby";
  mutable std::mutex mutex_;
  Fd file_;  // It stays open between tries, so that removing the file does not free the lock.
  Fd standby_;
};

}  // namespace intel_gpu::checkpoint
