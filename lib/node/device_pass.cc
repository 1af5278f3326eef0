#include "lib/node/device_pass.h"

#include "lib/gpu/discover.h"

namespace intel_gpu::node {

DevicePass::DevicePass(const Context& context, const PciAddress& address) : context_(context), address_(address) {
  if (context.policy != nullptr) arranger_.emplace(*context.policy, context.store, context.state, address);
}

Inventory::PassMaker DevicePass::Maker(const Context& context) {
  return [&context](const PciAddress& address) {
    return [pass = std::make_shared<DevicePass>(context, address)] { pass->Run(); };
  };
}

void DevicePass::Run() {
  std::optional<Device> device = Observe();
  if (device && arranger_) arranger_->Arrange(*device);
  const std::optional<Device> before = context_.state.Exchange(address_, device);
  if (before != device) context_.changed(address_, before, device);
}

std::optional<Device> DevicePass::Observe() {
  // Taken first, so that what is observed is at least as new.
  const Signals signals = context_.state.Change([&](Snapshot& snapshot) {
    const auto entry = snapshot.signals.extract(address_);
    return entry ? entry.mapped() : Signals();
  });
  const absl::StatusOr<Gpu> gpu = gpu::Observe(context_.kernel, address_);
  const bool skipped = !gpu.ok() && !absl::IsNotFound(gpu.status());
  context_.state.Change([&](Snapshot& snapshot) {
    snapshot.skipped.erase(address_);
    if (skipped) snapshot.skipped.emplace(address_, gpu.status().message());
  });
  if (!gpu.ok()) {
    if (examiner_ && skipped) log::Warning("GPU ", address_.ToString(), " cannot be read: ", gpu.status().message());
    if (examiner_ && !skipped) trouble_.Report(context_.store.Remove(address_));
    examiner_.reset();
    return std::nullopt;
  }
  if (!examiner_ || examiner_->id() != gpu->id) {
    examiner_.emplace(context_.kernel, context_.store, context_.state, context_.timing, gpu->name());
  }
  return examiner_->Examine(*gpu, signals);
}

}  // namespace intel_gpu::node
