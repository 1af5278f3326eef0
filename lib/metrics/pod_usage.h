// Each pod's engine time and GPU memory, from the fdinfo of its processes.
#pragma once

#include <functional>
#include <set>

#include "lib/base/clock.h"
#include "lib/metrics/fdinfo.h"
#include "lib/metrics/pod_names.h"
#include "lib/metrics/samples.h"

namespace intel_gpu::metrics {

// One caller at a time.
class PodUsage {
 public:
  // Of each process, only so many descriptors are read, from the lowest number up.
  static constexpr size_t kMaxDescriptors = 4096;

  PodUsage(std::string proc_root, std::string pod_logs_root, std::function<Time()> now = Now)
      : proc_root_(std::move(proc_root)), pod_logs_root_(std::move(pod_logs_root)), now_(std::move(now)) {}

  // Reading an xe client wakes its GPU, so those on `untouchable` GPUs repeat their last values. A new descriptor is
  // read once all the same, since nothing else tells its GPU. If some processes are closed to this one, that is an
  // error, and the others are still added.
  absl::Status Read(const std::set<PciAddress>& untouchable, Samples& samples);

 private:
  using ClientKey = std::pair<PciAddress, uint64_t>;
  using Descriptor = std::pair<std::string, std::string>;                // A pod's UID, and the path of an fdinfo file.
  using Amounts = std::map<std::pair<PciAddress, std::string>, double>;  // By GPU, and class or region.

  struct Client {
    DrmClient last;
    std::optional<Time> read_at;              // Empty if its GPU may have slept since.
    std::map<std::string, uint64_t> counted;  // How much of each busy count is in a pod's seconds.
    uint64_t seen_in = 0;                     // The number of a scan.
  };
  struct Scan {
    const std::set<PciAddress>& untouchable;
    std::map<Descriptor, ClientKey> xe_descriptors;
    std::map<std::string, Amounts> memory;  // By UID, for each pod that has a process.
  };

  absl::Status ScanProcess(const std::string& folder, const std::string& pod, Scan& scan);
  absl::Status ScanDescriptor(const Descriptor& descriptor, Scan& scan);
  void Account(DrmClient reading, Client& client, Amounts& seconds);

  const std::string proc_root_;
  const std::string pod_logs_root_;
  const std::function<Time()> now_;
  uint64_t scans_ = 0;
  std::map<Descriptor, ClientKey> xe_descriptors_;
  std::map<ClientKey, Client> clients_;
  std::map<std::string, Amounts> seconds_;  // By UID. They outlast a pod's processes.
};

}  // namespace intel_gpu::metrics
