// The kubelet's end of a DRA plugin's stream of device health.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace intel_gpu::sim {

struct DeviceHealth {
  std::string pool;
  std::string health;  // `UNKNOWN`, `HEALTHY` or `UNHEALTHY`.
  std::string message;
  int64_t updated = 0;  // Unix seconds.
};

// One message, by device name.
using HealthReport = std::map<std::string, DeviceHealth>;

// Reads for as long as it lives. Thread-safe.
class HealthWatch {
 public:
  // `version` is `v1alpha1` or `v1`.
  HealthWatch(const std::string& socket, const std::string& version);
  ~HealthWatch();

  // All that have arrived, in order.
  std::vector<HealthReport> Reports() const;
  // What the last one says of `device`; empty if nothing.
  DeviceHealth Of(const std::string& device) const;
  bool ended() const;

 private:
  struct Stream;
  const std::unique_ptr<Stream> stream_;
};

}  // namespace intel_gpu::sim
