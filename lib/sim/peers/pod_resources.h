// The kubelet's pod resources API, with the answers that a test sets.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/sim/peers/device_manager.h"

namespace intel_gpu::sim {

// A container of a pod, with devices of a device plugin, or claims.
struct Pod {
  std::string name;
  std::string resource;  // Like `gpu.intel.com/i915`.
  std::vector<std::string> ids;
  std::string ns = "default";
  std::vector<std::string> claims;
  std::string container = "main";
};

// One thread starts and stops it; any may do the rest.
class PodResources {
 public:
  // `root` stands for /var/lib/kubelet. The healthy devices of `manager` are allocatable. Nothing is served before
  // Start.
  PodResources(const std::string& root, const DeviceManager& manager);
  ~PodResources();

  void Start();
  void Stop();

  void SetPods(const std::vector<Pod>& pods);
  // Adds the allocatable devices of a plugin that the manager does not know. Without ids, takes them away.
  void SetAllocatable(const std::string& resource, const std::vector<std::string>& ids);
  // While this is on, List fails as it does beyond the kubelet's rate limit.
  void Throttle(bool on);

  // Calls of List so far, whatever the reply.
  int lists() const;

 private:
  class Service;
  const std::unique_ptr<Service> service_;
};

}  // namespace intel_gpu::sim
