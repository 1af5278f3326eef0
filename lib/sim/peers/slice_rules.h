// What an API server does to a ResourceSlice before it stores it. Where releases differ, the strictest limit holds.
#pragma once

#include <vector>

#include "lib/sim/peers/objects.h"

namespace intel_gpu::sim {

// Feature gates. All are off by default in Kubernetes 1.34.
struct Gates {
  bool device_taints = false;
  bool consumable_capacity = false;
  bool partitionable_devices = false;
};

// Drops the fields of gates that are off, unless `stored` has them, and empty lists; respells quantities; and dates
// taints. `stored` is null for a new slice. Throws Json::exception if a value has the wrong type.
void NormalizeSlice(Json& slice, const Json& stored, Gates gates);

// Why a normalized slice is refused; empty if it is not.
std::vector<Cause> ValidateSlice(const Json& slice, const Json& stored);

}  // namespace intel_gpu::sim
