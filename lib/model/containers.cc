#include "lib/model/containers.h"

namespace intel_gpu {

bool HaveAPodInCommon(const Claim& one, const Claim& other) {
  return std::ranges::find_first_of(one.pods, other.pods) != one.pods.end();
}

std::vector<Claim> ClaimsOfItsPods(const Claims& claims, const Claim& claim) {
  std::vector<Claim> found;
  if (claim.pods.empty()) return found;
  for (const auto& [uid, other] : claims) {
    if (uid == claim.ref.uid || other.ref.ns != claim.ref.ns || other.phase != Phase::kPrepared) continue;
    if (other.takes_new_pods() || HaveAPodInCommon(claim, other)) found.push_back(other);
  }
  return found;
}

std::optional<std::string> ContainerOfRequest(const Claim& claim, const AllocatedDevice& allocated) {
  const std::string request = allocated.MainRequest();
  const size_t end = request.find("-request-");
  if (!claim.owned_by_pod || claim.pod_claim_name || !request.starts_with("container-") || end == std::string::npos)
    return std::nullopt;
  return request.substr(0, end);
}

bool ShareAContainer(const Claim& one, const Claim& other, const std::vector<ContainerClaims>& containers) {
  bool lists_one = false;
  bool lists_other = false;
  for (const ContainerClaims& container : containers) {
    if (container.Has(one.ref) && container.Has(other.ref)) return true;
    lists_one |= container.Has(one.ref);
    lists_other |= container.Has(other.ref);
  }
  return !(lists_one && lists_other) && HaveAPodInCommon(one, other);
}

std::set<Uid> UsedWith(const Claims& claims, const Claim& claim) {
  std::set<Uid> uids;
  for (const Uid& uid : claim.used_with) {
    if (FindActive(claims, uid) != nullptr) uids.insert(uid);
  }
  for (const auto& [uid, other] : claims) {
    if (!other.used_with.empty() && other.used_with.contains(claim.ref.uid) && other.active()) uids.insert(uid);
  }
  return uids;
}

}  // namespace intel_gpu
