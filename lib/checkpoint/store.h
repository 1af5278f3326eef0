// What the plugin stores, as one small file for each claim and each GPU:
//
//   <plugin directory>/state/<boot id>/claims/<uid>.json
//   <plugin directory>/state/<boot id>/earlier/<uid>.json
//   <plugin directory>/state/<boot id>/devices/<pci address>.json
//   <plugin directory>/state/<boot id>/probed/<pci address>.json
//   <plugin directory>/state/<boot id>/loans/<pci address>.json
//   <plugin directory>/state/<boot id>/refusals/<pci address>.json
//   <plugin directory>/state/<boot id>/recoveries/<pci address>.json
//   <plugin directory>/state/<boot id>/limits/<device name>.json
//   <plugin directory>/state/<boot id>/dev.json
//   <plugin directory>/sharing/<pci address>.json
//   <plugin directory>/vfs/<pci address>.json
//   <plugin directory>/cordons/<pci address>.json
//
// A reboot ends all containers and the kubelet then prepares again, so only the last three need fsync.
#pragma once

#include <map>
#include <string>

#include "lib/base/files.h"
#include "lib/model/limits.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::checkpoint {

struct Records {
  Claims claims;                           // In all phases.
  std::map<Uid, absl::Status> unreadable;  // Why. These files stay until their UID is prepared or unprepared.
};

// Thread-safe, given one caller at a time for each claim and each GPU.
class Store {
 public:
  Store(Disk& disk, const std::string& plugin_directory, std::string boot_id)
      : disk_(disk),
        state_(plugin_directory + "/state"),
        sharing_(plugin_directory + "/sharing"),
        vfs_(plugin_directory + "/vfs"),
        cordons_(plugin_directory + "/cordons"),
        boot_id_(std::move(boot_id)) {}

  absl::StatusOr<Records> LoadClaims() const;
  bool Has(const Uid& uid) const { return Exists(PathOf(uid)); }
  absl::Status Save(const Claim& claim) const;
  absl::Status Remove(const Uid& uid) const;

  // An empty one if there is none for this GPU, or if it is unreadable, which is logged.
  DeviceCheckpoint LoadCheckpoint(const GpuName& gpu) const;
  absl::Status Save(const PciAddress& address, const DeviceCheckpoint& checkpoint) const;
  absl::Status RemoveCheckpoint(const PciAddress& address) const { return disk_.Remove(PathOf(address)); }
  // For `probe` while another process owns the state: a store whose checkpoints are apart from the owner's.
  Store BesideOwner() const;
  // Takes what only `probe` can learn from those checkpoints, and removes them.
  absl::Status MergeProbed() const;
  // All of this boot, for a function that is gone.
  absl::Status Remove(const PciAddress& address) const;

  // A file that cannot be read still shows that the plugin has rebound the GPU.
  std::optional<RebindRecord> LoadRebindRecord(const GpuName& gpu) const;
  bool HasRebindRecord(const PciAddress& address) const { return Exists(PathOf(address, "loans")); }
  absl::Status Save(const PciAddress& address, const RebindRecord& rebind) const;
  absl::Status RemoveRebindRecord(const PciAddress& address) const { return disk_.Remove(PathOf(address, "loans")); }

  std::optional<VfRefusal> LoadVfRefusal(const PciAddress& address) const;
  absl::Status Save(const PciAddress& address, const std::optional<VfRefusal>& refusal) const;

  // An empty one if there is none for this GPU. It outlasts the function, which a recovery may remove for a moment.
  RecoveryRecord LoadRecoveryRecord(const GpuName& gpu) const;
  std::map<PciAddress, RecoveryRecord> LoadRecoveryRecords() const;
  absl::Status Save(const PciAddress& address, const RecoveryRecord& record) const;

  absl::StatusOr<std::set<PciAddress>> LoadCordons() const;
  absl::Status SaveCordon(const PciAddress& address, bool cordoned) const;

  // What `probe` has seen of /dev, for a plugin that cannot see it. An empty listing if there is none.
  DevListing LoadDevListing() const;
  absl::Status Save(const DevListing& listing) const;

  VfRecord LoadVfs(const PciAddress& parent) const;
  absl::Status Save(const PciAddress& parent, const VfRecord& record) const;

  // It outlasts the function, as a power limit does.
  OriginalLimits LoadOriginalLimits(const GpuName& gpu) const;
  bool HasOriginalLimits() const;  // Of any GPU.
  absl::Status Save(const GpuName& gpu, const OriginalLimits& limits) const;

  // The default if there is none, or if it is unreadable, which is logged.
  SharingState LoadSharingState(const PciAddress& address) const;
  absl::Status Save(const PciAddress& address, const SharingState& sharing_state) const;

  // Keeps a claim of the previous boot past the sweep, until it is saved or removed.
  absl::Status CopyToThisBoot(const Claim& claim) const;
  // A place for other files that last one boot.
  std::string Directory(absl::string_view kind) const { return absl::StrCat(state_, "/", boot_id_, "/", kind); }
  std::string DeviceNumbersDirectory() const { return Directory("numbers"); }
  Disk& disk() const { return disk_; }
  // Removes what other boots and unfinished writes have left.
  absl::Status Sweep() const;
  // Removes this boot's files on functions that are not `present`.
  absl::Status SweepDevices(const std::vector<PciAddress>& present) const;

 private:
  // The claims that other boots have left, and those that a change of sharing waits for, as far as they can be read.
  Claims LoadPreviousBootClaims() const;
  std::string PathOf(const Uid& uid, absl::string_view kind = "claims") const;
  std::string PathOf(const PciAddress& address, absl::string_view kind) const;
  std::string PathOf(const PciAddress& address) const { return PathOf(address, checkpoints_); }
  std::string PathOfLimits(const GpuName& gpu) const { return Directory("limits/") + gpu.ToString() + ".json"; }

  Disk& disk_;
  const std::string state_;
  const std::string sharing_;
  const std::string vfs_;
  const std::string cordons_;
  const std::string boot_id_;
  absl::string_view checkpoints_ = "devices";
};

}  // namespace intel_gpu::checkpoint
