#include "cmd/gpu-sim/uevent.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "lib/base/fd.h"

namespace intel_gpu::sim {
namespace {

absl::Status EnterNetworkOf(int pid) {
  const std::string path = absl::StrCat("/proc/", pid, "/ns/net");
  const Fd network(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat theirs = {};
  struct stat hosts = {};
  if (!network.valid() || fstat(network.get(), &theirs) != 0) return ErrnoError(errno, path);
  if (stat("/proc/1/ns/net", &hosts) != 0) return ErrnoError(errno, "/proc/1/ns/net");
  if (theirs.st_ino == hosts.st_ino) return Refused("process ", pid, " has no network namespace of its own");
  return setns(network.get(), CLONE_NEWNET) == 0 ? absl::OkStatus() : ErrnoError(errno, "cannot enter " + path);
}

// The kernel adds a sequence number, and broadcasts the message as its own. libudev drops any other sender's.
absl::Status SendToKernel(const std::string& body) {
  const nlmsghdr header = {.nlmsg_len = static_cast<uint32_t>(sizeof(nlmsghdr) + body.size()),
                           .nlmsg_type = NLMSG_MIN_TYPE,
                           .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK};
  std::string message(sizeof header, '\0');
  std::memcpy(message.data(), &header, sizeof header);
  message += body;

  // A netlink socket with no destination sends to the kernel.
  const Fd kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT));
  struct {
    nlmsghdr header;
    nlmsgerr result;
  } reply = {};
  if (!kernel.valid() || send(kernel.get(), message.data(), message.size(), 0) < 0 ||
      recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) < 0) {
    return ErrnoError(errno, "cannot send the uevent");
  }
  return reply.result.error == 0 ? absl::OkStatus() : ErrnoError(-reply.result.error, "the kernel refuses the uevent");
}

}  // namespace

absl::Status SendUevent(int pid, const std::string& action, const std::string& devpath,
                        const std::vector<std::string>& properties) {
  std::vector<std::string> fields = {absl::StrCat(action, "@", devpath), "ACTION=" + action, "DEVPATH=" + devpath};
  fields.insert(fields.end(), properties.begin(), properties.end());
  std::string body;
  for (const std::string& field : fields) body.append(field).push_back('\0');
  RETURN_IF_ERROR(EnterNetworkOf(pid));
  return SendToKernel(body);
}

}  // namespace intel_gpu::sim
