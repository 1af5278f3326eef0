// Serves the plugin's own API, on a socket that only its user can open.
#pragma once

#include <functional>
#include <mutex>

#include "lib/control/status.h"
#include "lib/kubelet/dispatcher.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::control {

// Thread-safe.
class Server {
 public:
  // They are called on gRPC's threads.
  struct Handlers {
    std::function<PluginStatus()> status;
    std::function<PluginMetrics()> metrics;
    std::function<absl::Status(const PciAddress&, bool cordoned)> set_cordoned;
    std::function<absl::Status(const PciAddress&)> reset;
    std::function<absl::StatusOr<Yielded>(bool restore_limits, const CallContext&)> yield;
    std::function<std::optional<kubelet::Endpoints>()> endpoints;  // Empty while it takes no calls.
  };

  Server(std::string socket, const Handlers& handlers);
  ~Server();

  // Makes the socket, unless it is in place or the server has been stopped.
  absl::Status Listen();
  // Removes it.
  void Stop();

 private:
  const std::string socket_;
  const std::unique_ptr<grpc::Service> service_;
  const std::unique_ptr<grpc::Service> handover_service_;
  std::mutex mutex_;
  bool stopped_ = false;
  std::unique_ptr<kubelet::GrpcServer> server_;
};

}  // namespace intel_gpu::control
