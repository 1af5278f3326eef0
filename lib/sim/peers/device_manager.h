// The kubelet's device manager: it takes the registrations of device plugins, follows their lists and calls them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/base/status.h"

namespace intel_gpu::sim {

struct ListedDevice {
  std::string id;
  std::string health;
  std::vector<int64_t> numa_nodes;
};

struct Resource {
  std::string endpoint;
  bool prefers = false;  // Both the registration and GetDevicePluginOptions offer GetPreferredAllocation.
  int registrations = 0;
  int outages = 0;                    // How often the kubelet has lost the resource, and would have failed a pod.
  bool connected = false;             // A stream has sent a list, and the kubelet has not disconnected it.
  std::vector<ListedDevice> devices;  // Empty unless it is connected.

  std::vector<std::string> HealthyIds() const;
};

// A device node or a mount.
struct HostFile {
  std::string host_path;
  std::string access;  // A node's letters of `rwm`; a mount's `ro` or `rw`.

  bool operator==(const HostFile&) const = default;
};

// The plugin's answer for one container.
struct Allocation {
  std::map<std::string, HostFile> nodes;   // By path in the container.
  std::map<std::string, HostFile> mounts;  // The same.
  std::map<std::string, std::string> env;
  std::vector<std::string> cdi_ids;

  std::vector<std::string> NodePaths() const;
};

// Resources go by their full names, like `gpu.intel.com/i915`. One thread starts and stops it; any may do the rest.
class DeviceManager {
 public:
  using Ids = std::vector<std::string>;

  // `directory` stands for /var/lib/kubelet/device-plugins. Nothing is served before Start.
  explicit DeviceManager(std::string directory);
  ~DeviceManager();

  // As a kubelet starts: it stops if need be, deletes the sockets in the directory and listens.
  void Start();
  // Drops every connection and forgets every resource.
  void Stop();
  // As from Kubernetes 1.37. Before, the end of any stream disconnects the plugin that registered its resource last.
  void TellPluginsApartBySocket();
  // Registrations fail with `error` until that is set to empty.
  void RefuseRegistrations(const std::string& error);

  // All that have registered since Start.
  std::map<std::string, Resource> Resources() const;

  // An error also if the answer is not `size` different `available` ids, with all that are `required`.
  absl::StatusOr<Ids> Prefer(const std::string& resource, const Ids& available, const Ids& required, int size) const;
  // One answer for each container. Unlike the kubelet, it also asks for ids that are not listed.
  absl::StatusOr<std::vector<Allocation>> Allocate(const std::string& resource,
                                                   const std::vector<Ids>& containers) const;

 private:
  class Service;
  const std::unique_ptr<Service> service_;
};

}  // namespace intel_gpu::sim
