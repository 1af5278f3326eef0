#include "lib/node/node.h"

#include "lib/model/vfio.h"

namespace intel_gpu::node {

absl::Status Node::Start(const std::optional<PodUses>& pod_uses) {
  if (pod_uses) state_.SetPodUses(*pod_uses);
  if (!pod_uses && parts_.policy.device_plugin.monitoring) state_.AssumeMonitor();
  ASSIGN_OR_RETURN(const std::set<PciAddress> cordoned, parts_.store.LoadCordons());
  for (const PciAddress& address : cordoned) state_.SetCordoned(address, true);
  log::Deduplicator().Report(Annotate("what the init container has found is not used", parts_.store.MergeProbed()));
  RETURN_IF_ERROR(claims_.Load());
  specs_.Rebuild(devices_.Start());
  claims_.Start();
  LogUnmatchedRules(parts_.policy, state_.devices());
  return absl::OkStatus();
}

void Node::Repair() {
  for (const auto& [address, device] : state_.devices()) {
    if (device.binding.has_rebind_record && !parts_.store.HasRebindRecord(address)) devices_.Enqueue({address});
  }
  claims_.Repair();
}

void Node::Tick() {
  constexpr unsigned kTicksPerScan = 5;
  if (++ticks_ % kTicksPerScan == 0) return devices_.Rescan();
  std::set<PciAddress> gpus;
  for (const auto& [address, device] : state_.devices()) gpus.insert(address);
  devices_.Enqueue(gpus);
}

void Node::SetGates(const Gates& gates) {
  if (state_.Read([](const Snapshot& snapshot) { return snapshot.gates; }) == gates) return;
  state_.SetGates(gates);
  devices_.Flush();
  claims_.CollectStaleClaims();
}

void Node::SetPodUses(const PodUses& uses) {
  state_.SetPodUses(uses);
  if (state_.Read(HasClaimsThatBlockRebind)) claims_.CollectStaleClaims();
}

absl::Status Node::SetCordoned(const PciAddress& address, bool cordoned) {
  const std::scoped_lock lock(cordon_mutex_);
  RETURN_IF_ERROR(parts_.store.SaveCordon(address, cordoned));
  state_.SetCordoned(address, cordoned);
  devices_.Flush();
  return absl::OkStatus();
}

bool Node::IsBusy() const {
  return state_.Read([](const Snapshot& snapshot) {
    const auto is_terminating = [](const auto& entry) { return entry.second.phase == Phase::kTerminating; };
    return !snapshot.reconfiguring.empty() || std::ranges::any_of(snapshot.claims, is_terminating);
  });
}

absl::Status Node::SyncDevices(const std::set<PciAddress>& addresses, Time deadline) {
  RETURN_IF_ERROR(devices_.SyncNow(addresses, deadline));
  specs_.Flush(std::min(deadline, Now() + parts_.timing.driver));
  return absl::OkStatus();
}

}  // namespace intel_gpu::node
