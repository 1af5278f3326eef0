// The sockets and gRPC services that every DRA kubelet plugin has.
#pragma once

#include <functional>
#include <string>

#include "lib/base/status.h"
#include "proto/dra.pb.h"

namespace intel_gpu::stand_in {

namespace dra = k8s::io::kubelet::pkg::apis::dra::v1;

// Its functions are called one at a time.
struct Driver {
  std::string name;
  std::function<absl::Status(const dra::Claim&, dra::NodePrepareResourceResponse&)> prepare;
  std::function<absl::Status(const dra::Claim&)> unprepare;
};

// Serves until SIGTERM or SIGINT. Logs "registered", "prepared UID" and "unprepared UID", which tests wait for.
absl::Status ServeDra(const Driver& driver, const std::string& kubelet_root);

}  // namespace intel_gpu::stand_in
