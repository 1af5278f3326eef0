// The gRPC health service that the kubelet's probes call: "" and `liveness`, and `readiness`.
#pragma once

#include <functional>

#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::kubelet {

class Probes {
 public:
  // Asked anew at each probe, from any thread.
  struct Checks {
    std::function<bool()> live;
    std::function<bool()> ready;
  };

  static absl::StatusOr<std::unique_ptr<Probes>> Start(int port, Checks checks);
  ~Probes();

 private:
  Probes() = default;

  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<GrpcServer> server_;
};

}  // namespace intel_gpu::kubelet
