#include "lib/node/probe.h"

#include "lib/node/device_pass.h"
#include "lib/node/inventory.h"

namespace intel_gpu::node {
namespace {

struct Prober {
  Prober(const kernel::Kernel& kernel, const checkpoint::Store& store, Duration patience)
      : context{kernel, store, state, nullptr,
                [](const PciAddress&, const std::optional<Device>&, const std::optional<Device>&) {}},
        inventory(kernel, DevicePass::Maker(context), patience, [](const PciAddress&) {}) {}

  State state;
  const DevicePass::Context context;
  Inventory inventory;
};

}  // namespace

void Probe(const kernel::Kernel& kernel, const checkpoint::Store& store, Time deadline) {
  auto prober = std::make_unique<Prober>(kernel, store, std::min<Duration>(deadline - Now(), 1min));
  const std::set<PciAddress> late = prober->inventory.Scan(deadline);
  for (const PciAddress& address : late) log::Warning(address.ToString(), " does not answer");
  for (const auto& [address, device] : prober->state.devices()) {
    const std::optional<uint64_t> memory = device.gpu.memory;
    log::Info("GPU ", address.ToString(), " has ", memory ? absl::StrCat(*memory / kMiB, " MiB") : "an unknown amount",
              " of local memory");
    for (const Fault& fault : device.faults)
      log::Warning("GPU ", address.ToString(), " is unhealthy: ", fault.ToString());
  }
  if (!late.empty()) std::ignore = prober.release();  // Its destructor would wait for the hung pass.
}

}  // namespace intel_gpu::node
