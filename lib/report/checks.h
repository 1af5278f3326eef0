// The checks of `doctor`, by group. Each adds its findings, and changes nothing.
#pragma once

#include "lib/kube/api.h"
#include "lib/plan/publish.h"
#include "lib/report/finding.h"
#include "lib/report/node_view.h"

namespace intel_gpu::report {

// gpus, rules, driver and faults.
void CheckGpus(const config::Config& config, const NodeView& view, Findings& findings);

// hardware and device-nodes.
void CheckHardware(const NodeView& view, const DevListing& dev, Findings& findings);

// vfio and vfs.
void CheckBindings(const Policy& policy, const NodeView& view, Findings& findings);

// perf, for a plugin with engine metrics.
void CheckPerf(const config::Metrics& options, const NodeView& view, Findings& findings);

// kubelet-root and registration.
void CheckKubelet(const config::Config& config, const NodeView& view, Findings& findings);

// recovery, as far as the node shows it.
void CheckRecovery(const config::Config& config, const NodeView& view, Findings& findings);
// recovery, for CheckCluster: the claims that have lost their allocation.
void CheckAllocations(const config::Config& config, kube::Api& api, const NodeView& view, Findings& findings);

// rbac, gates, slice and classes, if DRA is on. Tells `view` the gates. Returns this node's Node object.
absl::StatusOr<Json> CheckCluster(const config::Config& config, const std::string& version, NodeView& view,
                                  Findings& findings);
// slice, for CheckCluster.
void CheckSlices(const config::Config& config, kube::Api& api, const NodeView& view, Findings& findings);

// runtime, cdi-folder and cdi-specs.
void CheckRuntime(const config::Config& config, const NodeView& view, const absl::StatusOr<Json>& node,
                  Findings& findings);
// cdi-specs, for CheckRuntime. `directories` go from the lowest priority to the highest.
void CheckSpecs(const config::Config& config, const std::vector<std::string>& directories, Findings& findings);

// claim, for `config.claim`. `view` must know the gates.
void CheckClaim(const config::Config& config, const std::string& version, const NodeView& view, Findings& findings);

// How a plugin with these settings publishes its GPUs.
inline PublishOptions PublishOptionsOf(const config::Config& config, const Snapshot& snapshot) {
  return {.taints = snapshot.gates.taints == true, .evict = config.evict_unhealthy};
}

// OK if a process listens on `socket`. It is kPermissionDenied if this user may not find out.
absl::Status Reach(const std::string& socket);
// In a pod, the host's link from /var/run to /run is not there to be followed.
bool IsSameDirectory(const std::string& one, const std::string& other);

}  // namespace intel_gpu::report
