// `probe`: one look at every GPU by a process that may open them, for the notes that it leaves.
#pragma once

#include "lib/checkpoint/store.h"
#include "lib/kernel/kernel.h"

namespace intel_gpu::node {

// Logs what it learns. A GPU that hangs is left behind at `deadline`, with a thread that still uses both arguments.
void Probe(const kernel::Kernel& kernel, const checkpoint::Store& store, Time deadline);

}  // namespace intel_gpu::node
