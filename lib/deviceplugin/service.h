// The DevicePlugin service of one resource.
#pragma once

#include <functional>

#include "lib/cdi/device_plugin_spec.h"
#include "lib/kubelet/dispatcher.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::deviceplugin {

// What the services of all resources work from.
struct Source {
  kubelet::Dispatcher& dispatcher;
  std::shared_ptr<const State> state;
  const cdi::DevicePluginSpec& spec;
  DevicePluginPolicy policy;
  std::string directory;      // The kubelet's, for device plugins.
  std::string pod_resources;  // The kubelet's socket.
  std::string socket_suffix;
};

// Streams end when `stop` is raised. `on_abandoned` is called when the kubelet has dropped the newest.
std::unique_ptr<grpc::Service> NewService(const Source& source, std::string resource, const EventFd& stop,
                                          std::function<void()> on_abandoned);

inline constexpr char kKubeletSocket[] = "kubelet.sock";

// Tells the kubelet, in `directory`, of the socket `file` there.
absl::Status Register(const std::string& directory, const std::string& file, const std::string& resource);

}  // namespace intel_gpu::deviceplugin
