#include "lib/report/holders.h"

namespace intel_gpu::report {
namespace {

std::set<std::string> PodsOf(const Snapshot& snapshot, const ClaimRef& ref) {
  std::set<std::string> pods;
  for (const PodUse& use : snapshot.pod_uses.value_or(PodUses())) {
    if (use.ns == ref.ns && use.claim == ref.name) pods.insert(absl::StrCat(use.ns, "/", use.pod));
  }
  return pods;
}

const char* AccessOf(const Claim& claim, const PciAddress& address) {
  if (!claim.Uses(address)) return "admin";
  return claim.Owns(address) ? "exclusive" : "share";
}

}  // namespace

std::vector<Holding> HoldingsOf(const Snapshot& snapshot) {
  std::vector<Holding> holdings;
  for (const auto& [uid, claim] : snapshot.claims) {
    std::set<GpuName> gpus;
    for (const Grant& grant : claim.grants) gpus.insert(grant.gpu);
    for (const GpuName& gpu : gpus)
      holdings.push_back({gpu, AccessOf(claim, gpu.address), claim.ref.ToString(), PodsOf(snapshot, claim.ref)});
  }
  for (const auto& [address, device] : snapshot.devices) {
    const std::optional<std::vector<std::string>> pods = DevicePluginPodsOf(snapshot, device.gpu);
    if (pods && !pods->empty())
      holdings.push_back({device.gpu.name(), "device plugin", "", {pods->begin(), pods->end()}});
  }
  std::ranges::stable_sort(holdings, {}, &Holding::gpu);
  return holdings;
}

}  // namespace intel_gpu::report
