// Keeps the plugin's lock and directories, and tells when something in them may have been removed.
#pragma once

#include <optional>

#include "lib/base/log.h"
#include "lib/base/loop.h"
#include "lib/base/worker.h"
#include "lib/checkpoint/lock.h"
#include "lib/config/config.h"
#include "lib/kernel/directory_watch.h"

namespace intel_gpu {

class Housekeeper {
 public:
  struct Callbacks {
    std::function<void()> repair;  // Soon after a removal, and once a minute. It may block.
    std::function<void()> tick;    // Once a minute, on the loop.
    // Only a new process can go on. kAborted means that another has the lock now, and so the sockets too.
    std::function<void(const absl::Status&)> fail;
  };

  Housekeeper(const config::Config& config, Disk& disk, checkpoint::Lock& lock, Loop& loop, Callbacks callbacks)
      : config_(config), disk_(disk), lock_(lock), loop_(loop), callbacks_(std::move(callbacks)) {}

  // Begins the callbacks, with a first `repair`.
  void Start();

 private:
  void Run();
  void Fail(const absl::Status& status);
  absl::Status RepairDirectories();

  const config::Config& config_;
  Disk& disk_;
  checkpoint::Lock& lock_;
  Loop& loop_;
  const Callbacks callbacks_;
  std::optional<kernel::DirectoryWatch> directories_;
  Timer settled_;
  Timer tick_;
  bool failed_ = false;
  log::Deduplicator error_log_;
  Worker worker_{[this] { Run(); }};
};

}  // namespace intel_gpu
