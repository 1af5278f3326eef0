// Questions to i915 and xe, through the render node. They wake the GPU, and need leave to open the node.
#pragma once

#include "lib/kernel/kernel.h"

namespace intel_gpu::gpu {

// Bytes of local memory over all tiles; 0 for an integrated GPU. An error means "not probed" and is no fault.
absl::StatusOr<uint64_t> QueryMemory(const kernel::Kernel& kernel, const Gpu& gpu);

// This can block while the GPU is being reset.
absl::StatusOr<bool> QueryWedged(const kernel::Kernel& kernel, const Gpu& gpu);

}  // namespace intel_gpu::gpu
