// Asks the running plugin, through its control socket.
#pragma once

#include "lib/control/status.h"
#include "lib/kubelet/dispatcher.h"

namespace intel_gpu::control {

absl::StatusOr<PluginStatus> GetStatus(const std::string& socket);
absl::StatusOr<PluginMetrics> GetMetrics(const std::string& socket);
absl::Status SetCordoned(const std::string& socket, const PciAddress& address, bool cordoned);
// Returns when the GPU works again, which can take minutes.
absl::Status Reset(const std::string& socket, const PciAddress& address);

// The owner of the state waits for a good moment, for at most its own --handover-timeout.
absl::StatusOr<Yielded> Yield(const std::string& socket, bool restore_limits, Duration timeout);
absl::StatusOr<kubelet::Endpoints> GetEndpoints(const std::string& socket);

}  // namespace intel_gpu::control
