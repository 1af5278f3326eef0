// The extended resources of the device plugin API, as functions of the devices. Names and ids are those of Intel's
// plugin.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/model/snapshot.h"

namespace intel_gpu::deviceplugin {

// One of the things that the kubelet counts.
struct PluginDevice {
  std::string id;  // `card0-3`, or `all` for monitoring.
  std::vector<GpuName> gpus;
  std::optional<int> numa_node;
  bool healthy = true;
  bool monitoring = false;

  bool operator==(const PluginDevice&) const = default;
};

// By name, without the domain. A resource without devices is left out.
using Resources = std::map<std::string, std::vector<PluginDevice>>;

Resources ResourcesOf(const Devices& devices, const DevicePluginPolicy& policy);

// Up to `size` of the `available` ids, beginning with those that are `required`.
std::vector<std::string> Prefer(AllocationPolicy policy, const std::vector<std::string>& available,
                                const std::vector<std::string>& required, size_t size);

}  // namespace intel_gpu::deviceplugin
