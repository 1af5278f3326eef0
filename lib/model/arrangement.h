// How a GPU moves from one way of being offered to another without being booked twice.
//
// A scheduler gives a GPU that is republished as exclusive whole to a new claim, even while shares of it are out. So
// such a change waits for the GPU's holders, and meanwhile the GPU takes no new ones.
#pragma once

#include "lib/model/claim.h"
#include "lib/model/policy.h"

namespace intel_gpu {

// A claim that uses a GPU, or did before a reboot.
struct Holder {
  ClaimRef ref;
  bool shares = false;

  bool operator==(const Holder&) const = default;
};

// It outlives a boot, because allocations do.
struct Arrangement {
  Way way;  // The one under which the GPU was last offered.
  std::vector<Holder> awaited;
  std::vector<std::string> awaited_pods;  // Of a device plugin. These do not outlive a boot.

  bool operator==(const Arrangement&) const = default;
};

// What the cluster's feature gates allow. Each is empty until it is known.
struct Gates {
  std::optional<bool> shares;
  std::optional<bool> taints;

  bool operator==(const Gates&) const = default;
};

// The way that `verdict` comes to on this cluster; empty if that depends on a gate that is not known yet.
std::optional<Way> WantedWay(const Verdict& verdict, const Gates& gates);

// `pods` hold the GPU through a device plugin, ours or Intel's; it is nullopt if the kubelet could not be asked.
Arrangement Advance(const Arrangement& current, const Way& wanted, const std::vector<Holder>& holders,
                    const std::optional<std::vector<std::string>>& pods);

}  // namespace intel_gpu
