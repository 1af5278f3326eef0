#include "lib/node/spec_keeper.h"

#include <algorithm>

#include "lib/base/log.h"

namespace intel_gpu::node {

absl::Status SpecKeeper::Sync(const Uid& uid) {
  // The state is read inside this lock, so the last writer has the newest view.
  const KeyedMutex::Lock lock(writers_, uid.text());
  std::optional<Claim> claim;
  Devices devices;
  state_.Read([&](const Snapshot& snapshot) {
    const auto found = snapshot.claims.find(uid);
    if (found == snapshot.claims.end()) return;
    claim = found->second;
    for (const Grant& grant : claim->grants) {
      if (const Device* device = Find(snapshot.devices, grant.gpu)) devices.emplace(grant.gpu.address, *device);
    }
  });
  return claim ? specs_.Write(*claim, devices) : specs_.Remove(uid);
}

void SpecKeeper::Rebuild(const std::set<PciAddress>& unseen) {
  following_ = true;
  SyncWhere([&](const Claim& claim) {
    return std::ranges::none_of(unseen, [&](const PciAddress& address) { return claim.Names(address); });
  });
}

void SpecKeeper::Follow(const PciAddress& address) {
  if (following_) SyncWhere([&](const Claim& claim) { return claim.Names(address); });
}

void SpecKeeper::SyncWhere(const std::function<bool(const Claim&)>& selected) {
  for (const ClaimRef& ref : state_.ClaimsWhere(selected)) {
    if (const absl::Status status = Sync(ref.uid); !status.ok()) {
      log::Error("the CDI spec of claim ", ref.ToString(), " is out of date: ", status.message());
    }
  }
}

}  // namespace intel_gpu::node
