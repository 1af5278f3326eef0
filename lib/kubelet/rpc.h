// What our gRPC calls and streams have in common. It is heavy, so only .cc files include it.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include "lib/kubelet/grpc_server.h"
#include "lib/state/state.h"

namespace intel_gpu::kubelet {

// A channel of its own, which shares no back-off with earlier ones. kNotFound if there is no such socket.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& socket);

absl::Status FromGrpc(const grpc::Status& status);

// One call on a connection of its own, so that nothing stays open or wakes up in between.
template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Call(const std::string& socket,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                              const Request& request, Duration timeout) {
  ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel, Dial(socket));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout);
  Response response;
  RETURN_IF_ERROR(Annotate(socket, FromGrpc((Stub(channel).*method)(&context, request, &response))));
  return response;
}

// Early enough for our answer, and not a timeout, to reach the caller. The default limit is the kubelet's own timeout.
Time DeadlineOf(const grpc::ServerContext& context, Duration limit = 45s);

// Passes a call on to another instance, with its deadline and its cancellation.
template <typename Stub, typename Request, typename Response>
grpc::Status Forward(const grpc::ServerContext& context, const std::string& socket,
                     grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                     const Request& request, Response& response) {
  const absl::StatusOr<std::shared_ptr<grpc::Channel>> channel = Dial(socket);
  if (!channel.ok()) return {grpc::UNAVAILABLE, std::string(channel.status().message())};
  response.Clear();
  return (Stub(*channel).*method)(grpc::ClientContext::FromServerContext(context).get(), request, &response);
}

// Calls `send` at once, after each change, and when the time that it returned has passed. That goes on until it returns
// nothing, the caller goes or `stop` is raised.
void FollowDevices(const grpc::ServerContext& context, const State& state, const EventFd& stop,
                   const std::function<std::optional<Duration>()>& send);

}  // namespace intel_gpu::kubelet
