// The DRA service: the kubelet's calls to prepare and unprepare claims.
#pragma once

#include "lib/base/activity.h"
#include "lib/kubelet/grpc_server.h"
#include "lib/node/node.h"

namespace intel_gpu::kubelet {

std::unique_ptr<grpc::Service> NewDraService(node::Node& node, std::string pool, Activity& activity);

}  // namespace intel_gpu::kubelet
