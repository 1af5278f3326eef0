#include "lib/kubelet/unix_socket.h"

#include <sys/socket.h>

#include <cerrno>
#include <random>

#include "absl/strings/str_replace.h"
#include "lib/base/files.h"

namespace intel_gpu::kubelet {
namespace {

// Returns errno, or 0.
int Connect(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, kMaxSocketPath);
  const Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  return connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

}  // namespace

std::string UnixAddress(const std::string& path) {
  return "unix:" + absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}, {" ", "%20"}});
}

bool IsListening(const std::string& path) {
  const int error = Connect(path);
  return error == 0 || error == EAGAIN;
}

std::vector<std::string> SocketsIn(const std::string& directory, const std::string& prefix) {
  std::vector<std::string> paths;
  for (const std::string& name : ListDirectory(directory).value_or(std::vector<std::string>())) {
    if (name.starts_with(prefix) && name.ends_with(".sock")) paths.push_back(absl::StrCat(directory, "/", name));
  }
  return paths;
}

void RemoveDeadSockets(const std::string& directory, const std::string& prefix) {
  for (const std::string& path : SocketsIn(directory, prefix)) {
    if (Connect(path) == ECONNREFUSED) Disk().Remove(path).IgnoreError();
  }
}

std::string NewSocketSuffix() {
  return absl::StrCat("-", absl::Hex(std::random_device()() & 0xffffff, absl::kZeroPad6));
}

}  // namespace intel_gpu::kubelet
