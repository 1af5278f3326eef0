#include "lib/model/render_alias.h"

namespace intel_gpu {
namespace {

// The GPU that really has that name, or null.
const Device* FindRenderD128(const Devices& devices) {
  for (const auto& [address, device] : devices) {
    if (device.gpu.render && device.gpu.render->path == kRenderD128) return &device;
  }
  return nullptr;
}

}  // namespace

bool CanAPodCombine(const Claim& claim, const Claim& other) {
  return other.phase == Phase::kPrepared && claim.takes_new_pods() && other.takes_new_pods() &&
         other.ref.ns == claim.ref.ns && other.ref.uid != claim.ref.uid;
}

bool MayAliasForClaim(const Snapshot& snapshot, const Claim& claim) {
  const Device* real = FindRenderD128(snapshot.devices);
  if (real == nullptr || !claim.takes_new_pods()) return true;
  return !HasDevicePlugin(real->config.publishing.api) && std::ranges::none_of(snapshot.claims, [&](const auto& entry) {
    return entry.second.IsAllocated(real->gpu.address) && CanAPodCombine(claim, entry.second);
  });
}

bool MayAliasForDevicePlugin(const Devices& devices, const Gpu& gpu) {
  const Device* real = FindRenderD128(devices);
  if (real == nullptr) return true;
  const Api api = real->config.publishing.api;
  return api == Api::kNone || (api == Api::kDevicePlugin && real->gpu.driver == gpu.driver);
}

}  // namespace intel_gpu
