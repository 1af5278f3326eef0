// The state that lasts one boot, as one small file for each claim and each GPU:
//
//   <plugin folder>/state/<boot id>/claims/<uid>.json
//   <plugin folder>/state/<boot id>/devices/<pci address>.json
//
// A reboot ends all containers and the kubelet then prepares again, so nothing here needs fsync.
#pragma once

#include <map>
#include <string>

#include "lib/base/files.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::checkpoint {

struct Records {
  Claims claims;
  // These files stay until their UID is prepared or unprepared.
  std::map<Uid, absl::Status> unreadable;
};

// Thread-safe, given one caller at a time for each claim and each GPU.
class Store {
 public:
  Store(Disk& disk, const std::string& plugin_folder, std::string boot_id)
      : disk_(disk), state_(plugin_folder + "/state"), boot_id_(std::move(boot_id)) {}

  absl::StatusOr<Records> LoadClaims() const;
  bool Has(const Uid& uid) const { return Exists(PathOf(uid)); }
  absl::Status Save(const Claim& claim) const;
  absl::Status Remove(const Uid& uid) const;

  // An empty note if there is none for this GPU, or if it is unreadable, which is logged.
  Note LoadNote(const GpuName& gpu) const;
  absl::Status Save(const PciAddress& address, const Note& note) const;
  absl::Status Remove(const PciAddress& address) const;

  // Removes what other boots and unfinished writes have left.
  absl::Status Sweep() const;

 private:
  std::string Folder(absl::string_view kind) const { return absl::StrCat(state_, "/", boot_id_, "/", kind); }
  std::string PathOf(const Uid& uid) const;
  std::string PathOf(const PciAddress& address) const;

  Disk& disk_;
  const std::string state_;
  const std::string boot_id_;
};

}  // namespace intel_gpu::checkpoint
