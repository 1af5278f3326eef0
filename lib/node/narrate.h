// The state in words, for the log.
#pragma once

#include "lib/model/snapshot.h"

namespace intel_gpu::node {

// Its GPUs.
std::string Describe(const Claim& claim);
// The rest of a sentence that begins with the GPU's address. It changes only when there is news.
std::string Describe(const std::optional<Device>& device);

void LogIdleRules(const Policy& policy, const Devices& devices);

}  // namespace intel_gpu::node
