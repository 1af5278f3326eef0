#include "lib/model/admit.h"

namespace intel_gpu {

std::vector<Claim> Rivals(const Snapshot& snapshot, const Claim& claim) {
  std::vector<Claim> rivals;
  for (const auto& [uid, holder] : snapshot.claims) {
    const Claim& other = holder;
    const auto contested = [&](const Grant& grant) { return !grant.admin && other.Uses(grant.gpu.address); };
    if (uid != claim.ref.uid && std::ranges::any_of(claim.grants, contested)) rivals.push_back(holder);
  }
  return rivals;
}

absl::Status Admit(const Snapshot& snapshot, const Claim& claim) {
  for (const Claim& rival : Rivals(snapshot, claim)) {
    for (const Grant& wanted : claim.grants) {
      if (wanted.admin || !rival.Uses(wanted.gpu.address)) continue;
      return Refused("GPU ", wanted.gpu.address.ToString(), " cannot be given out: claim ", rival.ref.ToString(),
                     " holds it. This pod starts once that claim's pods have ended");
    }
  }
  return absl::OkStatus();
}

Claim WithAdoptedNames(const Snapshot& snapshot, const Claim& claim) {
  const auto known = snapshot.claims.find(claim.ref.uid);
  if (known == snapshot.claims.end() || !known->second.adopted) return claim;
  Claim renamed = claim;
  renamed.adopted = true;
  for (Grant& grant : renamed.grants) {
    const auto old = std::ranges::find(known->second.grants, grant.gpu, &Grant::gpu);
    if (old == known->second.grants.end()) return claim;
    grant.intel_ids = old->intel_ids;
  }
  return renamed;
}

absl::Status CheckDeliverable(const Devices& devices, const Claim& claim) {
  for (const Grant& grant : claim.grants) {
    const Device* device = Find(devices, grant.gpu);
    if (device == nullptr) {
      return Refused("GPU ", grant.gpu.address.ToString(), " cannot be given out: this node has no device ",
                     grant.gpu.ToString(), ". Put the GPU back, or delete the pod so that it is scheduled anew");
    }
    // An admin claim watches GPUs in any state, and gets whichever nodes there are.
    if (grant.admin) continue;
    RETURN_IF_ERROR(
        Within(absl::StrCat("GPU ", grant.gpu.address.ToString(), " cannot be given out"), CheckUsable(device->gpu)));
  }
  return absl::OkStatus();
}

}  // namespace intel_gpu
