// Unix sockets, by their absolute paths.
#pragma once

#include <sys/un.h>

#include <string>

namespace intel_gpu::kubelet {

inline constexpr size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

// The address by which gRPC knows it.
std::string UnixAddress(const std::string& path);
// False for a socket that a dead process has left.
bool IsListening(const std::string& path);

}  // namespace intel_gpu::kubelet
