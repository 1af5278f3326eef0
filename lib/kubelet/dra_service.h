// The DRA service: the kubelet's calls to prepare and unprepare claims.
#pragma once

#include "lib/base/activity.h"
#include "lib/kubelet/dispatcher.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::kubelet {

// `directory` has the sockets of all instances.
std::unique_ptr<grpc::Service> NewDraService(Dispatcher& dispatcher, std::string pool, std::string directory,
                                             Activity& activity);

}  // namespace intel_gpu::kubelet
