#include "lib/kubelet/rpc.h"

#include <grpcpp/create_channel.h>

#include "lib/base/files.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::kubelet {

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& socket) {
  if (!Exists(socket)) return absl::NotFoundError("there is no socket " + socket);
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel(UnixAddress(socket), grpc::InsecureChannelCredentials(), arguments);
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

Time DeadlineOf(const grpc::ServerContext& context, Duration limit) {
  const Duration left = std::min<Duration>(context.deadline() - std::chrono::system_clock::now(), limit);
  return Now() + left - std::min<Duration>(left / 10, 5s);
}

void FollowDevices(const grpc::ServerContext& context, const State& state, const EventFd& stop,
                   const std::function<std::optional<Duration>()>& send) {
  const EventFd changed;
  const State::Subscription subscription(state, changed);
  pollfd flags[] = {{changed.fd(), POLLIN, 0}, {stop.fd(), POLLIN, 0}};
  while (!stop.raised() && !context.IsCancelled()) {
    const std::optional<Duration> interval = send();
    if (!interval) return;
    Poll(flags, Now() + *interval);
    changed.Take();
  }
}

}  // namespace intel_gpu::kubelet
