// Unix sockets, by their absolute paths.
#pragma once

#include <sys/un.h>

#include <string>
#include <vector>

namespace intel_gpu::kubelet {

inline constexpr size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

// The address by which gRPC knows it.
std::string UnixAddress(const std::string& path);
// False for a socket that a dead process has left.
bool IsListening(const std::string& path);
// The paths in `directory` that are named `<prefix>...sock`.
std::vector<std::string> SocketsIn(const std::string& directory, const std::string& prefix);
// Removes those of them that dead processes have left.
void RemoveDeadSockets(const std::string& directory, const std::string& prefix);
// What an instance adds to the names of its sockets while another has its own, like `-3fa85c`.
std::string NewSocketSuffix();

}  // namespace intel_gpu::kubelet
