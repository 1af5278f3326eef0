#include "cmd/kubelet-gpu-plugin/upkeep.h"

#include "lib/base/recovery.h"

namespace intel_gpu {
namespace {

constexpr Duration kTickInterval = 1min;
constexpr Duration kSettleTime = 100ms;

}  // namespace

absl::Status Upkeep::Lock() {
  ASSIGN_OR_RETURN(lock_, LockFile(lock_path_));
  return absl::OkStatus();
}

// inotify makes it prompt. The timer covers a host that has none to spare, and a folder that was made anew.
void Upkeep::Start() {
  absl::StatusOr<kernel::FolderWatch> watch = kernel::FolderWatch::Create();
  if (watch.ok()) {
    folders_ = *std::move(watch);
    loop_.Watch(folders_->fd(), [this] {
      if (folders_->Drain()) settled_.Set(kSettleTime);
    });
  } else {
    log::Warning(watch.status().message(), "; lost files will be noticed only once a minute");
  }
  loop_.Watch(settled_.fd(), [this] {
    if (settled_.Take()) job_.Kick();
  });
  loop_.Watch(tick_.fd(), [this] {
    tick_.Set(kTickInterval);
    callbacks_.tick();
    job_.Kick();
  });
  tick_.Set(kTickInterval);
  job_.Kick();
}

void Upkeep::Run() {
  if (failed_) return;
  if (const absl::Status status = CheckCanGoOn(); !status.ok()) {
    failed_ = true;
    return callbacks_.fail(status);
  }
  absl::Status status = MendLock();
  status.Update(MendFolders());
  trouble_.Report(status);
  callbacks_.mend();
}

absl::Status Upkeep::CheckCanGoOn() {
  for (const std::string& folder : {config_.plugin_folder(), config_.cdi_root}) {
    // Only a new container gets a new mount.
    if (IsRemovedMount(folder)) return Refused(folder, " was removed on the host; ending so as to mount it anew");
  }
  // What we know may be out of date from now on, and a new process would wait its turn and load it afresh.
  replaced_ = !IsFileAt(lock_, lock_path_) && Exists(lock_path_);
  return replaced_ ? Refused("another instance has taken over ", lock_path_) : absl::OkStatus();
}

absl::Status Upkeep::MendLock() {
  if (Exists(lock_path_)) return absl::OkStatus();
  RETURN_IF_ERROR(disk_.MakeFolders(config_.plugin_folder()));
  RETURN_IF_ERROR(Lock());
  Recovered(Recovery::kFile, lock_path_, " was removed; it is made again");
  return absl::OkStatus();
}

absl::Status Upkeep::MendFolders() {
  std::vector<std::string> folders = {config_.plugin_folder(), config_.cdi_root};
  if (config_.policy.dra) folders.push_back(config_.registry_folder());
  if (config_.policy.device_plugin.serves()) folders.push_back(config_.device_plugin_root);
  absl::Status status;
  for (const std::string& folder : folders) {
    status.Update(disk_.MakeFolders(folder));
    if (folders_) status.Update(folders_->Add(folder, /*creations=*/folder == config_.device_plugin_root));
  }
  return status;
}

}  // namespace intel_gpu
