#include "lib/deviceplugin/sockets.h"

#include "absl/strings/str_cat.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::deviceplugin {
namespace {

constexpr char kPrefix[] = "intel-gpu-";

}  // namespace

std::string SocketName(const std::string& resource, const std::string& suffix) {
  return absl::StrCat(kPrefix, resource, suffix, ".sock");
}

std::vector<std::string> SocketsOf(const std::string& directory, const std::string& resource) {
  std::vector<std::string> paths = kubelet::SocketsIn(directory, absl::StrCat(kPrefix, resource, "-"));
  paths.push_back(absl::StrCat(directory, "/", SocketName(resource, "")));
  return paths;
}

void RemoveDeadSockets(const std::string& directory) { kubelet::RemoveDeadSockets(directory, kPrefix); }

}  // namespace intel_gpu::deviceplugin
