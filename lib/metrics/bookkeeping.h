// The metrics that come from the plugin's own state, without a look at any GPU.
#pragma once

#include "lib/base/tally.h"
#include "lib/metrics/samples.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::metrics {

// What the metrics need of the snapshot.
struct Books {
  Devices devices;
  std::map<PciAddress, Amounts> shared;  // What claims have of each GPU.
  std::set<PciAddress> owned;            // Those that a claim has whole.
};

Books BooksOf(const Snapshot& snapshot);

// `lost` have been there and are not now. `uses` is empty if the kubelet cannot be asked.
void AddGpus(const Books& books, const std::set<PciAddress>& lost, const std::optional<PodUses>& uses,
             Samples& samples);
void AddActivity(const Activity& activity, const std::string& version, Samples& samples);

}  // namespace intel_gpu::metrics
