// The kubelet's pod resources API: which container has which of our devices.
#pragma once

#include <set>
#include <string>

#include "lib/model/snapshot.h"

namespace intel_gpu::kubelet {

// Both are kNotFound if `socket` is not there.
absl::StatusOr<PodUses> ListPodUses(const std::string& socket);
// The resources for which some device plugin has healthy devices.
absl::StatusOr<std::set<std::string>> ListServedResources(const std::string& socket);

}  // namespace intel_gpu::kubelet
