// The metrics of the plugin itself.
#pragma once

#include "lib/base/activity.h"
#include "lib/metrics/samples.h"

namespace intel_gpu::metrics {

void AddActivity(const Activity& activity, const std::string& version, Samples& samples);

}  // namespace intel_gpu::metrics
