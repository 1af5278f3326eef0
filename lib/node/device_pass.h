// The one pass that start-up, hot-plug and prepare all run: look at a PCI function, and make the state say so.
#pragma once

#include "lib/base/log.h"
#include "lib/checkpoint/store.h"
#include "lib/kernel/kernel.h"
#include "lib/node/arranger.h"
#include "lib/node/examiner.h"
#include "lib/node/inventory.h"
#include "lib/node/state.h"

namespace intel_gpu::node {

class DevicePass {
 public:
  // What the passes of all functions share.
  struct Context {
    const kernel::Kernel& kernel;
    const checkpoint::Store& store;
    State& state;
    const Policy* policy;  // Null for a pass that only takes notes.
    std::function<void(const PciAddress&, const std::optional<Device>& before, const std::optional<Device>& after)>
        changed;
    Timing timing;
  };

  DevicePass(const Context& context, const PciAddress& address);

  static Inventory::PassMaker Maker(const Context& context);

  void Run();

 private:
  std::optional<Device> Observe();

  const Context& context_;
  const PciAddress address_;
  std::optional<Examiner> examiner_;
  std::optional<Arranger> arranger_;
  log::Trouble trouble_;
};

}  // namespace intel_gpu::node
