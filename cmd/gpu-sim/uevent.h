// Real kernel uevents for one network namespace.
#pragma once

#include <string>
#include <vector>

#include "lib/base/status.h"

namespace intel_gpu::sim {

// Moves this process into the network namespace of `pid`, and has the kernel send a uevent there and nowhere else.
// Refuses the namespace of process 1, where udevd would act on it. `properties` are like SUBSYSTEM=pci.
absl::Status SendUevent(int pid, const std::string& action, const std::string& devpath,
                        const std::vector<std::string>& properties);

}  // namespace intel_gpu::sim
