#include "lib/cdi/spec_syncer.h"

#include <algorithm>

#include "lib/model/containers.h"
#include "lib/model/render_alias.h"

namespace intel_gpu::cdi {
namespace {

bool AsksForAllGpus(const Claim& claim) { return std::ranges::any_of(claim.allocation, &AllocatedDevice::all); }

Devices DevicesOf(const Snapshot& snapshot, const Claim& claim) {
  Devices devices;
  for (const AllocatedDevice& allocated : claim.allocation) {
    if (const Device* device = Find(snapshot.devices, allocated.gpu)) devices.emplace(allocated.gpu.address, *device);
  }
  if (!AsksForAllGpus(claim)) return devices;
  // The scheduler leaves out a GPU that has no share left, although admin access takes none.
  for (const auto& [address, device] : snapshot.devices) {
    if (device.config.publishing.sharing.consumable() && !claim.IsAllocated(address)) devices.emplace(address, device);
  }
  return devices;
}

}  // namespace

absl::Status SpecSyncer::Sync(const Uid& uid) {
  // The state is read inside this lock, so the last writer has the newest view.
  const KeyedMutex::Lock lock(writers_, uid.text());
  absl::Status status = SyncNow(uid);
  const std::scoped_lock state_lock(mutex_);
  if (status.ok()) out_of_date_.erase(uid);
  if (!status.ok()) out_of_date_.insert(uid);
  return status;
}

std::set<Uid> SpecSyncer::OutOfDate() const {
  const std::scoped_lock lock(mutex_);
  return out_of_date_;
}

bool SpecSyncer::IsOutOfDate(const Uid& uid) const {
  const std::scoped_lock lock(mutex_);
  return out_of_date_.contains(uid);
}

absl::Status SpecSyncer::SyncNow(const Uid& uid) {
  std::optional<Claim> claim;
  ClaimSpecs::Inputs inputs;
  const bool held = state_.Read([&](const Snapshot& snapshot) {
    const Claim* found = FindActive(snapshot.claims, uid);
    if (found == nullptr || found->phase == Phase::kTerminating) return found != nullptr;
    claim = *found;
    inputs.devices = DevicesOf(snapshot, *claim);
    if (specs_.WantsRenderD128(*claim)) inputs.may_alias = MayAliasForClaim(snapshot, *claim);
    for (const Uid& other : UsedWith(snapshot.claims, *claim))
      inputs.used_with.merge(DevicesOf(snapshot, snapshot.claims.at(other)));
    return true;
  });
  if (claim) {
    ASSIGN_OR_RETURN(inputs.device_number_files, device_numbers_.Record(*claim, inputs.devices));
  }
  if (claim && claim->adopted) return sync_adopted_();
  // The claim may have been an adopted one until now.
  if (following_) error_log_.Report(sync_adopted_());
  if (claim) return specs_.Write(*claim, inputs);
  if (!held) RETURN_IF_ERROR(device_numbers_.Remove(uid));
  return specs_.Remove(uid);
}

void SpecSyncer::RefreshCommon() {
  absl::Status status = sync_adopted_();
  const std::scoped_lock lock(common_writer_);
  if (device_plugin_spec_.needed()) {
    status.Update(Annotate("the device plugin's CDI spec is out of date", device_plugin_spec_.Write(state_.devices())));
  }
  if (specs_.has_node_links()) {
    status.Update(Annotate("the by-path links are out of date", specs_.WriteNodeLinks(state_.devices())));
  }
  error_log_.Report(status);
}

void SpecSyncer::Rebuild(std::set<PciAddress> unseen) {
  following_ = true;
  // A sync that ended before `following_` was set has not triggered the worker.
  for (const auto& [address, device] : state_.devices()) unseen.erase(address);
  RefreshCommon();
  const auto is_seen = [&](const Claim& claim) {
    return std::ranges::none_of(unseen, std::bind_front(&Claim::IsAllocated, &claim));
  };
  for (const ClaimRef& ref : state_.ClaimsWhere(is_seen)) SyncEach({ref.uid});
}

void SpecSyncer::Notice(const Change& change) {
  if (!following_ || !change.device) return;
  const auto& [address, before, after] = *change.device;
  const auto inputs = [](const Device& device) {
    return std::make_tuple(std::cref(device.gpu), device.binding.reserved_for_vfio, device.binding.has_rebind_record,
                           device.openable_by, device.recovery.in_progress.has_value(), device.memory_enforced);
  };
  if (before && after && inputs(*before) == inputs(*after)) return;
  const std::scoped_lock lock(mutex_);
  changed_.insert(address);
  worker_.Trigger();
}

void SpecSyncer::Flush(Time deadline) {
  std::unique_lock lock(mutex_);
  const bool pending = !changed_.empty();  // Also if the worker could not get its thread.
  lock.unlock();
  if (pending || !worker_.idle()) worker_.Wait(worker_.Trigger(), deadline);
}

// Rewrites the specs that have a changed GPU or its links.
void SpecSyncer::Follow() {
  std::unique_lock lock(mutex_);
  const std::set<PciAddress> changed = std::exchange(changed_, {});
  lock.unlock();
  if (changed.empty()) return;
  RefreshCommon();
  SyncEach(state_.Read([&](const Snapshot& snapshot) {
    std::set<Uid> uids;
    for (const auto& [uid, claim] : snapshot.claims) {
      if (specs_.WantsRenderD128(claim)) uids.insert(uid);  // Another GPU may be renderD128 now.
      if (std::ranges::none_of(changed, std::bind_front(&Claim::IsAllocated, &claim)) && !AsksForAllGpus(claim))
        continue;
      uids.insert(uid);
      uids.merge(DependentsOf(snapshot, claim));
    }
    return uids;
  }));
}

std::set<Uid> SpecSyncer::DependentsOf(const Snapshot& snapshot, const Claim& claim) const {
  std::set<Uid> uids = UsedWith(snapshot.claims, claim);
  for (const auto& [uid, other] : snapshot.claims) {
    if (specs_.WantsRenderD128(other) && CanAPodCombine(claim, other)) uids.insert(uid);
  }
  return uids;
}

void SpecSyncer::SyncEach(const std::set<Uid>& uids) {
  for (const Uid& uid : uids) {
    const std::optional<Claim> claim = state_.FindClaim(uid);
    if (const absl::Status status = claim ? Sync(uid) : absl::OkStatus(); !status.ok()) {
      log::Error("the CDI spec of claim ", claim->ref.ToString(), " is out of date: ", status.message());
      // Its device numbers may be another GPU's by now. A container had better wait for the repair than get that.
      specs_.Withdraw(uid).IgnoreError();
    }
  }
}

}  // namespace intel_gpu::cdi
