// What only the running plugin can know. The commands read the rest from sysfs and from its records.
#pragma once

#include <map>

#include "lib/metrics/samples.h"
#include "lib/model/fault.h"
#include "lib/model/pod_use.h"

namespace intel_gpu::control {

struct PluginStatus {
  bool registered = false;   // The kubelet has accepted it as a DRA plugin.
  bool cdi_ignored = false;  // A container has started without its CDI spec.
  std::multimap<GpuName, Fault> faults;
  // Only the plugin may ask the kubelet for these: see lib/kubelet/admissions.h.
  std::optional<PodUses> pod_uses;
  std::map<GpuName, std::string> recoveries;  // What each that is in progress waits for.
};

// What the owner of the state tells the instance that it yields to.
struct Yielded {
  std::optional<PodUses> pod_uses;  // As of its last Allocate.
};

// What a scrape would give.
struct PluginMetrics {
  std::vector<metrics::Sample> samples;
  bool engines = false;  // Whether the plugin has --metrics-engines and --metrics-pod-usage.
  bool pod_usage = false;
};

}  // namespace intel_gpu::control
