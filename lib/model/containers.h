// Which claims are used by the same container. That has one /dev/dri/by-path, which must have the links of them all.
#pragma once

#include "lib/model/snapshot.h"

namespace intel_gpu {

// A container and the names of its claims, as the kubelet reports them.
struct ContainerClaims {
  std::string ns;
  std::string pod;
  std::string name;
  std::set<std::string> claims;
  bool has_device_plugin_gpu = false;

  bool Has(const ClaimRef& ref) const { return ref.name && ns == ref.ns && claims.contains(*ref.name); }
};

bool HaveAPodInCommon(const Claim& one, const Claim& other);

// The other claims that a pod of `claim` has, or may have. `claim` is fresh from the API server.
std::vector<Claim> ClaimsOfItsPods(const Claims& claims, const Claim& claim);

// Like `container-1`, if the scheduler has made `claim` for a pod's extended resources, whose requests it names after
// the containers. Any other claim does not tell which container has a request.
std::optional<std::string> ContainerOfRequest(const Claim& claim, const AllocatedDevice& allocated);

// Where `containers` does not tell, claims of one pod are taken to share one.
bool ShareAContainer(const Claim& one, const Claim& other, const std::vector<ContainerClaims>& containers);

// The claims that `claim` is used with, whichever of the two has recorded that.
std::set<Uid> UsedWith(const Claims& claims, const Claim& claim);

}  // namespace intel_gpu
