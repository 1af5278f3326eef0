// The real API server, as the benchmarks use it. Whatever fails throws.
#pragma once

#include <stdexcept>

#include "cmd/gpu-bench/figures.h"
#include "lib/kube/api.h"
#include "lib/model/claim.h"

namespace intel_gpu::bench {

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// A variable that must be set.
std::string Variable(const char* name);

// Calls `each` with every index below `count`, all at once, and returns the time until the last has ended.
Duration AtOnce(size_t count, const std::function<void(size_t)>& each);

enum class Access { kWhole, kAdmin, kOtherDriver };

class Cluster {
 public:
  // From KUBECONFIG. A bare GET is made with `token` if there is one, so that it costs the server what the plugin's
  // does.
  explicit Cluster(const std::string& token = "");

  void MakeNode(const std::string& name);
  // In the namespace default, which must allow admin access.
  std::vector<ClaimRef> Allocate(size_t count, const std::string& node, const GpuName& gpu,
                                 Access access = Access::kWhole);
  // One request on a warm connection, with nothing done to the reply.
  Duration BareGet(const ClaimRef& claim);

  // The names of the devices in the node's slices.
  std::vector<std::string> Published(const std::string& node);
  void DeleteSlices(const std::string& node);
  // The time from `act` until a watch has shown slices of the node with so many devices in all.
  Duration TimeToSlices(const std::string& node, size_t devices, const std::function<void()>& act);

 private:
  const kube::Credentials credentials_;
  const std::unique_ptr<kube::Api> api_;
  http::Client bare_;
  const std::string token_;
};

}  // namespace intel_gpu::bench
