// DRAResourceHealth, in both versions: the stream behind the health that a pod's status shows.
#pragma once

#include "lib/kubelet/grpc_server.h"
#include "lib/node/state.h"

namespace intel_gpu::kubelet {

// Their streams end when `stop` is raised.
std::vector<std::unique_ptr<grpc::Service>> NewHealthServices(const node::State& state, const std::string& pool,
                                                              const Flag& stop);

}  // namespace intel_gpu::kubelet
