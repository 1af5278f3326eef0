// Our sockets in the kubelet's directory for device plugins.
#pragma once

#include <string>
#include <vector>

namespace intel_gpu::deviceplugin {

// Not the name that Intel's plugin has: each would remove the other's socket.
std::string SocketName(const std::string& resource, const std::string& suffix);
// The paths of those that any instance has made for `resource`, or has left behind.
std::vector<std::string> SocketsOf(const std::string& directory, const std::string& resource);
void RemoveDeadSockets(const std::string& directory);

}  // namespace intel_gpu::deviceplugin
