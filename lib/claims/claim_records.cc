#include "lib/claims/claim_records.h"

#include "lib/base/recovery.h"
#include "lib/kernel/pci.h"

namespace intel_gpu::claims {

absl::Status ClaimRecords::Load() {
  ASSIGN_OR_RETURN(checkpoint::Records records, parts_.store.LoadClaims());
  for (const auto& [uid, why] : records.unreadable)
    log::Warning("keeping the record and the CDI spec of claim ", uid.text(), " as they are: ", why.message());
  parts_.takeover.Load();
  parts_.state.LoadClaims(std::move(records.claims));
  Sweep();
  return absl::OkStatus();
}

// The scheduler still counts these, and their pods are about to come back, so a further restart must not forget them.
absl::Status ClaimRecords::CopyPreviousBoot() {
  const auto of_previous_boot = [](const Claim& claim) { return claim.phase == Phase::kPreviousBoot; };
  const Time deadline = LockDeadline();
  for (const ClaimRef& ref : parts_.state.ClaimsWhere(of_previous_boot)) {
    const KeyedMutex::Lock lock(locks_, ref.uid.text(), deadline);
    if (!lock.owns()) return Refused("claim ", ref.ToString(), " is busy");
    const std::optional<Claim> claim = parts_.state.FindClaim(ref.uid, of_previous_boot);
    if (claim) RETURN_IF_ERROR(parts_.store.CopyToThisBoot(*claim));
  }
  return absl::OkStatus();
}

// A repeated sweep may remove a temporary file that is being written. That write is then tried again.
void ClaimRecords::Sweep() {
  const auto known = [&](const Uid& uid) {
    return parts_.state.Read([&](const Snapshot& snapshot) { return IsOfThisBoot(snapshot.claims, uid); });
  };
  absl::Status status = CopyPreviousBoot();
  if (status.ok()) status = parts_.store.Sweep();
  if (const auto present = kernel::ListPci(parts_.kernel); present.ok())
    status.Update(parts_.store.SweepDevices(*present));
  status.Update(parts_.claim_specs.Sweep(known));
  swept_ = status.ok();
  error_log_.Report(Annotate("cannot remove old files, and will try again", status));
}

absl::Status ClaimRecords::Save(const Claim& claim) {
  if (claim.adopted) return absl::OkStatus();
  const absl::Status status = parts_.store.Save(claim);
  {
    const std::scoped_lock lock(mutex_);
    unsaved_.erase(claim.ref.uid);
    if (!status.ok()) unsaved_.insert(claim.ref.uid);
  }
  RETURN_IF_ERROR(status);
  return parts_.takeover.RemoveRecord(claim.ref.uid);  // It was allocated again, to other GPUs.
}

absl::Status ClaimRecords::Release(const Uid& uid) {
  // The record goes first: a spec without one is swept at start-up.
  RETURN_IF_ERROR(parts_.store.Remove(uid));
  RETURN_IF_ERROR(parts_.takeover.RemoveRecord(uid));
  const std::set<Uid> dependents = parts_.state.Read([&](const Snapshot& snapshot) {
    const Claim* claim = Find(snapshot.claims, uid);
    return claim != nullptr ? parts_.specs.DependentsOf(snapshot, *claim) : std::set<Uid>();
  });
  parts_.state.RemoveClaim(uid);
  {
    const std::scoped_lock lock(mutex_);
    unsaved_.erase(uid);
  }
  parts_.specs.SyncEach(dependents);
  RETURN_IF_ERROR(parts_.specs.Sync(uid));
  return parts_.takeover.RemoveSpecs(uid);
}

bool ClaimRecords::LacksRecord(const Claim& claim) {
  if (claim.adopted) return false;
  const bool exists = parts_.store.Has(claim.ref.uid);
  const std::scoped_lock lock(mutex_);
  return !exists || unsaved_.contains(claim.ref.uid);
}

bool ClaimRecords::NeedsRepair(const Uid& uid) {
  if (parts_.specs.IsOutOfDate(uid)) return true;
  const std::optional<Claim> claim = parts_.state.FindClaim(uid);
  if (!claim || claim->adopted) return false;
  return LacksRecord(*claim) || (claim->phase == Phase::kPrepared && !parts_.claim_specs.Has(uid));
}

void ClaimRecords::Repair() {
  parts_.takeover.Repair();
  parts_.specs.Flush(Now());
  parts_.specs.RefreshCommon();
  if (!swept_) Sweep();
  std::set<Uid> uids = parts_.specs.OutOfDate();
  for (const ClaimRef& ref : parts_.state.ClaimsWhere(&Claim::active)) uids.insert(ref.uid);
  const Time deadline = LockDeadline();
  for (const Uid& uid : uids) {
    if (!NeedsRepair(uid)) continue;
    const KeyedMutex::Lock lock(locks_, uid.text(), deadline);
    // A call that was in progress may have written or removed both files.
    if (!lock.owns() || !NeedsRepair(uid)) continue;
    const std::optional<Claim> claim = parts_.state.FindClaim(uid);
    absl::Status status = claim && LacksRecord(*claim) ? Save(*claim) : absl::OkStatus();
    status.Update(parts_.specs.Sync(uid));
    const std::string what =
        absl::StrCat("a file of claim ", claim ? claim->ref.ToString() : uid.text(), " was removed or out of date");
    if (status.ok()) Recovered(Recovery::kFile, what, "; it is written again");
    if (!status.ok()) error_log_.Report(Annotate(what, status));
  }
}

}  // namespace intel_gpu::claims
