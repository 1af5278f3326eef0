#include "lib/kubelet/unix_socket.h"

#include <sys/socket.h>

#include <cerrno>

#include "absl/strings/str_replace.h"
#include "lib/base/fd.h"

namespace intel_gpu::kubelet {

std::string UnixAddress(const std::string& path) {
  return "unix:" + absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}, {" ", "%20"}});
}

bool IsListening(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, kMaxSocketPath);
  const Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  return connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
}

}  // namespace intel_gpu::kubelet
