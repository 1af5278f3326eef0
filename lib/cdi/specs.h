// All that the plugin writes for the container runtime.
#pragma once

#include "lib/cdi/claim_specs.h"
#include "lib/cdi/device_plugin_spec.h"
#include "lib/cdi/intel_specs.h"

namespace intel_gpu::cdi {

struct Specs {
  ClaimSpecs claims;
  IntelSpecs intel;
  DevicePluginSpec device_plugin;
};

}  // namespace intel_gpu::cdi
