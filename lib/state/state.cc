#include "lib/state/state.h"

#include "lib/base/recovery.h"
#include "lib/model/admit.h"
#include "lib/model/neighbours.h"

namespace intel_gpu {
namespace {

constexpr Duration kMonitorLag = 30s;  // How long the kubelet may take to list a pod that it has allocated for.

void ResyncAll(const Snapshot& snapshot, Change& change) {
  for (const auto& [address, device] : snapshot.devices) change.resync.insert(address);
}

void ReplaceDevice(Snapshot& snapshot, const PciAddress& address, const std::optional<Device>& device, Change& change) {
  std::optional<Device> before;
  if (auto entry = snapshot.devices.extract(address)) before = std::move(entry.mapped());
  if (device) snapshot.devices.emplace(address, *device);
  if (before == device) return;
  change.resync = DependentsOf(snapshot.devices, before, device);
  change.device = {address, std::move(before), device};
}

// Any GPU may have been waiting for an unreadable record.
void ResyncAfter(const Snapshot& snapshot, const Claim& removed, Change& change) {
  if (removed.phase == Phase::kUnreadable) ResyncAll(snapshot, change);
  // A change of a parent's VFs waits for the claims on them.
  for (const PciAddress& address : removed.addresses()) {
    change.resync.insert(address);
    const auto device = snapshot.devices.find(address);
    if (device != snapshot.devices.end()) change.resync.insert(device->second.gpu.parent.value_or(address));
  }
}

void LogReadable(const Uid& uid) {
  Recovered(Recovery::kUnreadableRecord, "the unreadable record of claim ", uid.text(), " is no longer needed");
}

}  // namespace

State::Subscription::Subscription(const State& state, std::function<void(const Change&)> callback)
    : state_(state), callback_(std::move(callback)) {
  const std::scoped_lock lock(state_.subscriptions_mutex_);
  state_.subscriptions_.insert(this);
}

State::Subscription::Subscription(const State& state, const EventFd& event)
    : Subscription(state, [&event](const Change& change) {
        if (change.device) event.Raise();
      }) {}

State::Subscription::~Subscription() {
  const std::scoped_lock lock(state_.subscriptions_mutex_);
  state_.subscriptions_.erase(this);
}

void State::Update(const std::function<void(Snapshot&, Change&)>& update) {
  Change change;
  {
    const std::scoped_lock lock(mutex_);
    update(snapshot_, change);
    for (auto& [address, outdated] : first_plans_) outdated = true;
  }
  if (!change.device && change.resync.empty() && !change.claims && !change.stale_device_numbers) return;
  const std::scoped_lock lock(subscriptions_mutex_);
  for (const Subscription* subscription : subscriptions_) subscription->callback_(change);
}

Devices State::devices() const {
  return Read([](const Snapshot& snapshot) { return snapshot.devices; });
}

std::optional<Device> State::FindDevice(const PciAddress& address) const {
  const std::scoped_lock lock(mutex_);
  return snapshot_.devices.contains(address) ? std::optional(snapshot_.devices.at(address)) : std::nullopt;
}

std::optional<Claim> State::FindClaim(const Uid& uid, const std::function<bool(const Claim&)>& selected) const {
  const std::scoped_lock lock(mutex_);
  const Claim* claim = Find(snapshot_.claims, uid);
  return claim != nullptr && selected(*claim) ? std::optional(*claim) : std::nullopt;
}

std::vector<ClaimRef> State::ClaimsWhere(const std::function<bool(const Claim&)>& selected) const {
  const std::scoped_lock lock(mutex_);
  std::vector<ClaimRef> refs;
  for (const auto& [uid, claim] : snapshot_.claims) {
    if (selected(claim)) refs.push_back(claim.ref);
  }
  return refs;
}

Plan State::PlanDevice(const std::function<Plan(const Snapshot&)>& reconcile) {
  const std::scoped_lock lock(mutex_);
  Plan plan = reconcile(snapshot_);
  if (!snapshot_.devices.contains(plan.device.gpu.address)) first_plans_[plan.device.gpu.address] = false;
  if (plan.action && plan.action->writes.empty()) snapshot_.reconfiguring.insert(plan.device.gpu.address);
  if (plan.relist_pods) {
    if (HasMonitor(snapshot_)) snapshot_.monitor_allocated = Now();
    snapshot_.pod_uses.reset();
  }
  return plan;
}

void State::SetDevice(const PciAddress& address, const std::optional<Device>& device,
                      const std::optional<std::string>& skipped) {
  Update([&](Snapshot& snapshot, Change& change) {
    ReplaceDevice(snapshot, address, device, change);
    if (const auto first = first_plans_.extract(address); first && first.mapped()) change.resync.insert(address);
    snapshot.unresponsive.erase(address);
    snapshot.reconfiguring.erase(address);
    snapshot.skipped.erase(address);
    if (skipped) snapshot.skipped.emplace(address, *skipped);
  });
}

bool State::MarkUnresponsive(const PciAddress& address) {
  bool marked = false;
  Update([&](Snapshot& snapshot, Change& change) {
    marked = snapshot.unresponsive.insert(address).second;
    if (!marked || !snapshot.devices.contains(address)) return;
    Device device = snapshot.devices.at(address);
    device.Add({Fault::Kind::kNotResponding});
    ReplaceDevice(snapshot, address, device, change);
  });
  return marked;
}

void State::LoadClaims(Claims stored) {
  Update([&](Snapshot& snapshot, Change& change) {
    const auto of_previous_boot = [](const auto& entry) { return entry.second.phase == Phase::kPreviousBoot; };
    const bool rebooted = std::ranges::any_of(stored, of_previous_boot);
    snapshot.claims.merge(stored);
    ResyncAll(snapshot, change);
    if (!rebooted) return;
    for (const auto& [uid, claim] : snapshot.claims) {
      for (const PciAddress& address : claim.addresses()) snapshot.used_before_boot[address] += claim.UseOf(address);
    }
  });
}

// The claim's own GPUs are synced by its prepare, which waits for that.
absl::StatusOr<bool> State::ReserveClaim(Claim& claim) {
  absl::StatusOr<bool> known;
  bool was_unreadable = false;
  Update([&](Snapshot& snapshot, Change& change) {
    if (absl::Status admitted = Admit(snapshot, claim); !admitted.ok()) {
      known = std::move(admitted);
      return;
    }
    const auto old = snapshot.claims.extract(claim.ref.uid);
    known = !old.empty();
    if (old) {
      claim.previous_allocation = PreviousAllocationOf(old.mapped(), claim);
      if (old.mapped().active()) claim.used_with = old.mapped().used_with;
      if (old.mapped().addresses() != claim.addresses()) ResyncAfter(snapshot, old.mapped(), change);
      was_unreadable = old.mapped().phase == Phase::kUnreadable;
    }
    change.claims = true;
    claim.since = Now();
    snapshot.claims.emplace(claim.ref.uid, claim);
  });
  if (was_unreadable) LogReadable(claim.ref.uid);
  return known;
}

void State::UpdateClaim(const Claim& claim) {
  Update([&](Snapshot& snapshot, Change&) { snapshot.claims.at(claim.ref.uid) = claim; });
}

void State::RemoveClaim(const Uid& uid) {
  bool was_unreadable = false;
  Update([&](Snapshot& snapshot, Change& change) {
    const auto old = snapshot.claims.extract(uid);
    if (old) ResyncAfter(snapshot, old.mapped(), change);
    change.claims = !old.empty();
    was_unreadable = old && old.mapped().phase == Phase::kUnreadable;
  });
  if (was_unreadable) LogReadable(uid);
}

bool State::UpdateStaleness(const Uid& uid, ClaimUse use_state, Time asked_at, Duration timeout) {
  const std::scoped_lock lock(mutex_);
  const auto claim = snapshot_.claims.find(uid);
  if (claim == snapshot_.claims.end()) return false;
  const ReleasePlan plan = PlanRelease(claim->second, use_state, asked_at, timeout);
  claim->second.stale_since = plan.stale_since;
  return plan.release;
}

void State::SetDeviceNumbers(const Uid& uid, std::set<DeviceNumbers> injected) {
  Update([&](Snapshot& snapshot, Change& change) {
    change.stale_device_numbers = std::ranges::any_of(injected, &DeviceNumbers::stale);
    snapshot.device_numbers.erase(uid);
    if (!injected.empty()) snapshot.device_numbers.emplace(uid, std::move(injected));
    for (const auto& [address, device] : snapshot.devices) {
      if (device.openable_by && device.openable_by->uid == uid) change.resync.insert(address);
    }
  });
}

void State::SetCordoned(const PciAddress& address, bool cordoned) {
  Update([&](Snapshot& snapshot, Change& change) {
    snapshot.cordoned.erase(address);
    if (cordoned) snapshot.cordoned.insert(address);
    ResyncAll(snapshot, change);
  });
}

void State::SetGates(const Gates& gates) {
  Update([&](Snapshot& snapshot, Change& change) {
    if (std::exchange(snapshot.gates, gates).shares != gates.shares) ResyncAll(snapshot, change);
  });
}

void State::SetXpumdReports(const std::map<PciAddress, XpumdReport>& reports) {
  Update([&](Snapshot& snapshot, Change& change) {
    std::map<PciAddress, XpumdReport> before = std::exchange(snapshot.xpumd_reports, reports);
    for (const auto& [address, device] : snapshot.devices) {
      if (before[address] != (reports.contains(address) ? reports.at(address) : XpumdReport()))
        change.resync.insert(address);
    }
  });
}

void State::SetPodUses(const PodUses& uses) {
  Update([&](Snapshot& snapshot, Change& change) {
    const bool listed = snapshot.monitor_allocated && Now() - *snapshot.monitor_allocated >= kMonitorLag;
    if (listed) snapshot.monitor_allocated.reset();
    if (std::exchange(snapshot.pod_uses, uses) != uses || listed) ResyncAll(snapshot, change);
  });
}

void State::MarkMonitorAllocated() {
  Update([](Snapshot& snapshot, Change& change) {
    snapshot.monitor_allocated = Now();
    ResyncAll(snapshot, change);
  });
}

void State::AssumeMonitor() {
  Update([](Snapshot& snapshot, Change&) { snapshot.monitor_allocated = Now() - kMonitorLag; });
}

}  // namespace intel_gpu
