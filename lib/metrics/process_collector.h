// The metrics that come from the fdinfo of processes: memory in use, use by pod, and engine time where there
// is no PMU to ask.
#pragma once

#include "lib/config/config.h"
#include "lib/metrics/client_engines.h"
#include "lib/metrics/pod_usage.h"

namespace intel_gpu::metrics {

// One caller at a time.
class ProcessCollector {
 public:
  ProcessCollector(const kernel::Kernel& kernel, config::Metrics options, const std::function<Time()>& now = Now)
      : options_(std::move(options)), now_(now), scanner_(options_.proc_root, now), engines_(kernel) {}

  // All have card nodes.
  struct Gpus {
    std::vector<Gpu> without_pmu;  // Those whose engines are to be added.
    std::vector<Gpu> all;
  };

  // After an error, what could be read is still added.
  absl::Status Read(const Gpus& gpus, const ReadLimits& limits, Samples& samples);

 private:
  const config::Metrics options_;
  const std::function<Time()> now_;
  ClientScanner scanner_;
  PodUsage pods_;
  ClientEngines engines_;
};

}  // namespace intel_gpu::metrics
