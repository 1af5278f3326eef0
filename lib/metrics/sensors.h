// What sysfs tells any process about a GPU at work: frequencies, throttling, hwmon and the PCIe link.
#pragma once

#include "lib/kernel/kernel.h"
#include "lib/metrics/samples.h"

namespace intel_gpu::metrics {

// Reads what wakes the GPU only with `may_touch`: see WakePolicy. A file that is missing or makes no sense gives no
// sample. This blocks for as long as the driver does.
void ReadSensors(const kernel::Kernel& kernel, const Gpu& gpu, bool may_touch, Samples& samples);

}  // namespace intel_gpu::metrics
