#include "lib/node/device_pass.h"

#include "lib/gpu/discover.h"
#include "lib/gpu/query.h"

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
  const absl::StatusOr<Gpu> gpu = gpu::Observe(context_.kernel, address_);
  if (!gpu.ok()) {
    if (note_ && absl::IsNotFound(gpu.status())) trouble_.Report(context_.store.Remove(address_));
    if (!absl::IsNotFound(gpu.status())) log::Debug("skipping ", address_.ToString(), ": ", gpu.status().message());
    note_.reset();
    asked_.reset();
    return std::nullopt;
  }
  UpdateNote(*gpu);
  return Device{.gpu = WithNote(*gpu, *note_)};
}

void DevicePass::UpdateNote(const Gpu& gpu) {
  if (!note_ || note_->id != gpu.id) note_ = context_.store.LoadNote(gpu.name());
  if (std::exchange(asked_, gpu.render) == gpu.render || note_->memory) return;
  const absl::StatusOr<uint64_t> memory = gpu::QueryMemory(context_.kernel, gpu);
  if (!memory.ok()) return log::Debug("GPU ", address_.ToString(), " was not probed: ", memory.status().message());
  note_->memory = *memory;
  trouble_.Report(context_.store.Save(address_, *note_));
}

}  // namespace intel_gpu::node
