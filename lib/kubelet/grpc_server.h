// A gRPC server on a TCP port, or on Unix sockets that it can tell from another process's.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/base/clock.h"
#include "lib/base/status.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace intel_gpu::kubelet {

// Call before any thread starts, and before any other use of gRPC. Its own log then goes to ours.
void SetUpGrpc();

class GrpcServer {
 public:
  using Services = std::vector<grpc::Service*>;
  using Result = absl::StatusOr<std::unique_ptr<GrpcServer>>;

  static Result OnPort(int port, const Services& services);
  // The sockets appear in this order, in directories that are made if need be, and replace what is there.
  static Result OnSockets(const std::vector<std::string>& paths, const Services& services);

  // Removes the sockets, gives calls the grace period to end, cancels the rest and waits for their handlers.
  ~GrpcServer();

  void set_grace_period(Duration period) { grace_period_ = period; }

  // True while each path still leads to the socket that this server made.
  bool OwnsSockets() const;
  bool OwnsSocket(const std::string& path) const;

 private:
  GrpcServer() = default;
  static Result Start(const std::vector<std::string>& addresses, const Services& services);

  std::unique_ptr<grpc::Server> server_;
  std::map<std::string, ino_t> sockets_;
  Duration grace_period_ = 500ms;
};

}  // namespace intel_gpu::kubelet
