// The state in words, for the log.
#pragma once

#include "lib/model/snapshot.h"

namespace intel_gpu::node {

// Its GPUs.
std::string Describe(const Claim& claim);

// Logs what is new about a GPU, if anything is.
void Narrate(const PciAddress& address, const std::optional<Device>& before, const std::optional<Device>& after);

void LogIdleRules(const Policy& policy, const Devices& devices);

}  // namespace intel_gpu::node
