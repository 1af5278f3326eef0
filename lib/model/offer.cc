#include "lib/model/offer.h"

namespace intel_gpu {
namespace {

constexpr uint64_t kMillicores = 1000;
// A longer value would make the API server refuse the whole slice.
constexpr size_t kMaxAttributeBytes = 64;

Offer OfferOf(const Device& device) {
  const Gpu& gpu = device.gpu;
  return {.name = gpu.name(),
          .attributes = AttributesOf(device),
          .capacity = {{"memory", {.value = gpu.memory.value_or(0) / kMiB * kMiB, .is_bytes = true}},
                       {"millicores", {.value = kMillicores}}}};
}

}  // namespace

Attributes AttributesOf(const Device& device) {
  const Gpu& gpu = device.gpu;
  Attributes attributes;
  const auto text = [&](const char* name, const std::string& value) {
    attributes.emplace(name, value.substr(0, kMaxAttributeBytes));
  };
  text("model", gpu.model);
  text("family", gpu.family);
  text("platform", gpu.platform);
  text("kind", ToString(gpu.kind));
  text("driver", gpu.driver);
  text("type", gpu.parent ? "vf" : "gpu");
  text("health", "Healthy");
  text("pciId", FormatPciId(gpu.id));
  text("subVendorId", FormatPciId(gpu.subsystem_vendor));
  text("subDeviceId", FormatPciId(gpu.subsystem_id));
  text("pciAddress", gpu.address.ToString());
  text("pciRoot", gpu.pcie_root.substr(gpu.pcie_root.rfind(':') + 1));
  attributes.emplace("sriov", gpu.sriov);

  // Other drivers' devices are matched against these, so what is unknown is left out.
  text("resource.kubernetes.io/pciBusID", gpu.address.ToString());
  if (!gpu.pcie_root.empty()) text("resource.kubernetes.io/pcieRoot", gpu.pcie_root);
  if (gpu.numa_node) attributes.emplace("resource.kubernetes.io/numaNode", int64_t{*gpu.numa_node});
  return attributes;
}

absl::Status CheckOffered(const Device& device) { return CheckUsable(device.gpu); }

std::vector<Offer> OffersOf(const Devices& devices) {
  std::vector<Offer> offers;
  for (const auto& [address, device] : devices) {
    if (CheckOffered(device).ok()) offers.push_back(OfferOf(device));
  }
  return offers;
}

}  // namespace intel_gpu
