#include "lib/node/device_pass.h"

#include "lib/gpu/discover.h"
#include "lib/gpu/query.h"
#include "lib/model/offer.h"

namespace intel_gpu::node {
namespace {

std::string Describe(const std::optional<Device>& device) {
  if (!device) return "is gone";
  const Gpu& gpu = device->gpu;
  std::string text = absl::StrCat("(", FormatPciId(gpu.id), gpu.driver.empty() ? "" : ", ", gpu.driver);
  for (const auto& node : {gpu.card, gpu.render}) {
    if (node) absl::StrAppend(&text, ", ", BaseName(node->path));
  }
  const absl::Status offered = CheckOffered(*device);
  return absl::StrCat(text, ") ", offered.ok() ? "is offered" : "is withheld: ", offered.message());
}

}  // namespace

void DevicePass::Run() {
  const std::optional<Device> device = Observe();
  const std::optional<Device> before = context_.state.Exchange(address_, device);
  if (before == device) return;
  if (Describe(before) != Describe(device)) log::Info("GPU ", address_.ToString(), " ", Describe(device));
  context_.specs.Follow(address_);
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
