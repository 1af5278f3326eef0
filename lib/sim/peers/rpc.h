// gRPC calls and servers, as the kubelet's parts need them. It is heavy, so only .cc files include it.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/server.h>

#include <memory>
#include <string>
#include <vector>

#include "lib/base/clock.h"
#include "lib/base/status.h"

namespace intel_gpu::sim {

inline constexpr auto kCallDeadline = 45s;

// A channel with a connection of its own.
std::shared_ptr<grpc::Channel> Dial(const std::string& target);

template <typename Stub, typename In, typename Out>
absl::StatusOr<Out> Call(const std::shared_ptr<grpc::Channel>& channel,
                         grpc::Status (Stub::*method)(grpc::ClientContext*, const In&, Out*), const In& request) {
  Stub stub(channel);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallDeadline);
  Out response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  return response;
}

template <typename Stub, typename In, typename Out>
absl::StatusOr<Out> Call(const std::string& target, grpc::Status (Stub::*method)(grpc::ClientContext*, const In&, Out*),
                         const In& request) {
  return Call(Dial(target), method, request);
}

// Serves for as long as it lives, and then removes its socket.
class SocketServer {
 public:
  // Makes the socket's directory. Throws if it cannot listen.
  SocketServer(const std::string& socket, grpc::Service& service);
  ~SocketServer();

 private:
  std::unique_ptr<grpc::Server> server_;
};

template <typename Strings>
std::vector<std::string> Copy(const Strings& strings) {
  return {strings.begin(), strings.end()};
}

}  // namespace intel_gpu::sim
