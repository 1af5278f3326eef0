#include "cmd/kubelet-gpu-plugin/housekeeper.h"

namespace intel_gpu {
namespace {

constexpr Duration kTickInterval = 1min;
constexpr Duration kSettleTime = 100ms;

}  // namespace

// inotify makes it prompt. The timer covers a host that has none to spare, and a directory that was recreated.
void Housekeeper::Start() {
  absl::StatusOr<kernel::DirectoryWatch> watch = kernel::DirectoryWatch::Create();
  if (watch.ok()) {
    directories_ = *std::move(watch);
    loop_.Watch(directories_->fd(), [this] {
      if (directories_->Drain()) settled_.Set(kSettleTime);
    });
  } else {
    log::Warning(watch.status().message(), "; lost files will be noticed only once a minute");
  }
  loop_.Watch(settled_.fd(), [this] {
    if (settled_.Take()) worker_.Trigger();
  });
  loop_.Watch(tick_.fd(), [this] {
    tick_.Set(kTickInterval);
    callbacks_.tick();
    worker_.Trigger();
  });
  tick_.Set(kTickInterval);
  worker_.Trigger();
}

void Housekeeper::Run() {
  if (failed_) return;
  for (const std::string& directory : {config_.plugin_directory(), config_.cdi_root}) {
    // Only a new container gets a new mount.
    if (IsRemovedMount(directory))
      return Fail(Refused(directory, " was removed on the host; exiting so that it is mounted again"));
  }
  absl::Status status = lock_.Repair();
  // What we know may be out of date from now on, and a new process would wait its turn and load it afresh.
  if (absl::IsAborted(status)) return Fail(status);
  status.Update(RepairDirectories());
  error_log_.Report(status);
  callbacks_.repair();
}

void Housekeeper::Fail(const absl::Status& status) {
  failed_ = true;
  callbacks_.fail(status);
}

absl::Status Housekeeper::RepairDirectories() {
  std::vector<std::string> directories = {config_.plugin_directory(), config_.cdi_root};
  if (config_.policy.dra) directories.push_back(config_.registry_directory());
  if (config_.policy.device_plugin.serves()) directories.push_back(config_.device_plugin_root);
  absl::Status status;
  for (const std::string& directory : directories) {
    status.Update(disk_.MakeDirectories(directory));
    if (directories_)
      status.Update(directories_->Add(directory, /*creations=*/directory == config_.device_plugin_root));
  }
  return status;
}

}  // namespace intel_gpu
