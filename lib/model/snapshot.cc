#include "lib/model/snapshot.h"

#include "lib/base/files.h"

namespace intel_gpu {

const Device* Find(const Devices& devices, const GpuName& name) {
  const auto found = devices.find(name.address);
  return found != devices.end() && found->second.gpu.id == name.id ? &found->second : nullptr;
}

Amounts UsedOf(const Claims& claims, const PciAddress& address) {
  Amounts used;
  for (const auto& [uid, claim] : claims) used += claim.UseOf(address);
  return used;
}

Amounts CapacityOf(const Device& device) {
  constexpr uint64_t kMillicores = 1000;
  return {.memory = device.gpu.memory.value_or(0) / kMiB * kMiB,
          .millicores = kMillicores,
          .shares = device.arrangement.way.sharing.count};
}

std::vector<Holder> HoldersOf(const Snapshot& snapshot, const PciAddress& address) {
  std::vector<Holder> holders;
  for (const Claims* claims : {&snapshot.claims, &snapshot.earlier}) {
    for (const auto& [uid, claim] : *claims) {
      if (claim.Uses(address)) holders.push_back({claim.ref, !claim.Owns(address)});
    }
  }
  std::ranges::sort(holders, {}, [](const Holder& holder) { return holder.ref.uid; });
  return holders;
}

bool PodUse::Of(const Gpu& gpu) const {
  if (resource.empty()) return device == gpu.name().ToString();
  return gpu.card && CardOfDeviceId(device) == BaseName(gpu.card->path);
}

std::optional<std::vector<std::string>> DevicePluginPodsOf(const Snapshot& snapshot, const Gpu& gpu) {
  if (!snapshot.pod_uses) return std::nullopt;
  std::set<std::string> pods;
  for (const PodUse& use : *snapshot.pod_uses) {
    if (!use.resource.empty() && use.Of(gpu)) pods.insert(absl::StrCat(use.ns, "/", use.pod));
  }
  return std::vector(pods.begin(), pods.end());
}

std::string DeviceId(const DeviceNode& card, uint32_t slot) { return absl::StrCat(BaseName(card.path), "-", slot); }

std::string CardOfDeviceId(const std::string& id) { return id.substr(0, id.find('-')); }

}  // namespace intel_gpu
