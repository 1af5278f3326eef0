// DRAResourceHealth, in both versions: the stream behind the health that a pod's status shows.
#pragma once

#include "lib/kubelet/dispatcher.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::kubelet {

struct HealthSource {
  const Dispatcher& dispatcher;
  std::string pool;
  std::function<bool()> has_standby;
  const EventFd& stop;  // Ends the streams.
};

std::vector<std::unique_ptr<grpc::Service>> NewHealthServices(const HealthSource& source);

}  // namespace intel_gpu::kubelet
