// Why no kernel driver has taken a GPU.
#pragma once

#include <string>

#include "lib/kernel/kernel.h"

namespace intel_gpu::report {

struct Explanation {
  std::string cause;
  std::string remedy;
};

// Judges by the GPU's platform, the release of the running kernel and the modules that it has loaded.
Explanation ExplainUnbound(const kernel::Kernel& kernel, const Gpu& gpu);

}  // namespace intel_gpu::report
