#include "lib/claims/claim_manager.h"

#include "absl/strings/str_join.h"
#include "lib/model/admit.h"

namespace intel_gpu::claims {
namespace {

constexpr Duration kCleanUpTime = 1s;  // How long the kernel may take to clear away a container that has ended.

std::string DescribeGpus(const Claim& claim) {
  return absl::StrJoin(claim.allocation, ", ", [](std::string* text, const AllocatedDevice& allocated) {
    absl::StrAppend(text, allocated.gpu.address.ToString(), allocated.admin ? " (admin)" : "",
                    allocated.vfio ? " (VFIO)" : "",
                    allocated.replica                     ? absl::StrCat(" (replica ", *allocated.replica, ")")
                    : allocated.share && !allocated.admin ? " (share)"
                                                          : "");
  });
}

// Shares can be summed only against a GPU that has been seen, and whether one can be bound to vfio-pci must be fresh.
std::set<PciAddress> GpusToSyncFirst(const Snapshot& snapshot, const Claim& claim) {
  std::set<PciAddress> addresses;
  for (const AllocatedDevice& allocated : claim.allocation) {
    if (allocated.vfio || (!allocated.admin && !snapshot.devices.contains(allocated.gpu.address)))
      addresses.insert(allocated.gpu.address);
  }
  return addresses;
}

}  // namespace

absl::Status ClaimManager::Load() {
  RETURN_IF_ERROR(records_.Load());
  device_numbers_.Load();
  device_numbers_.Sweep();
  terminating_.Resume();
  return absl::OkStatus();
}

void ClaimManager::Start() {
  terminating_.Trigger();
  containers_.Trigger();
}

absl::StatusOr<std::vector<PreparedDevice>> ClaimManager::Prepare(const ClaimRef& ref, const CallContext& call) {
  ASSIGN_OR_RETURN(Claim claim, options_.fetch(ref, call));
  const KeyedMutex::Lock lock(records_.locks(), ref.uid.text());
  // If the kubelet has given up, it may have unprepared the claim already, and the record would leak.
  if (call.gone() || Now() >= call.deadline) return absl::CancelledError("the kubelet has stopped waiting");
  if (claim.allocation.empty()) return std::vector<PreparedDevice>();

  const State& state = parts_.state;
  RETURN_IF_ERROR(devices_.SyncNow(
      state.Read([&](const Snapshot& snapshot) { return GpusToSyncFirst(snapshot, claim); }), call.deadline));
  const bool first = !state.Read([&](const Snapshot& snapshot) { return IsOfThisBoot(snapshot.claims, ref.uid); });
  claim = parts_.takeover.WithAdoptedNames(claim);
  ASSIGN_OR_RETURN(const bool known, Reserve(claim, call));
  absl::Status status = InspectContainers(claim);
  if (status.ok()) status = SyncAndWriteSpec(claim, call.deadline);
  if (!status.ok()) {
    // A known claim keeps its place, and its containers still need their spec. Should this fail, unprepare follows
    // anyway.
    if (!known) records_.Release(ref.uid).IgnoreError();
    return status;
  }
  if (first && parts_.claim_specs.MarkNotApplied(ref.uid).ok()) containers_.Trigger();
  log::Info("prepared claim ", ref.ToString(), " with ", DescribeGpus(claim));
  return cdi::NamesOf(claim);
}

// True if the claim was known already.
absl::StatusOr<bool> ClaimManager::Reserve(Claim& claim, const CallContext& call) {
  State& state = parts_.state;
  const Time soon = std::min(call.deadline, Now() + kCleanUpTime);
  const auto is_terminating = [&](const Snapshot& snapshot) {
    return IsInPhase(snapshot.claims, claim.ref.uid, Phase::kTerminating);
  };
  if (state.Read(is_terminating) && !terminating_.TryRelease(claim.ref.uid, soon)) {
    return Refused("a container of its last pod is still running. This pod starts once that has ended");
  }
  absl::StatusOr<bool> known = state.ReserveClaim(claim);
  if (known.ok()) return known;
  bool try_again = true;
  for (const Claim& other : state.Read([&](const Snapshot& snapshot) { return ConflictingClaims(snapshot, claim); })) {
    if (other.phase == Phase::kTerminating) {
      const KeyedMutex::Lock lock(records_.locks(), other.ref.uid.text(), soon);
      if (lock.owns()) terminating_.TryRelease(other.ref.uid, soon);
    } else if (stale_.ReleaseIfStale(CandidateOf(other), call)) {
      try_again &= MayPrepareAfterRelease(claim, other);
    }
  }
  return try_again && !call.gone() ? state.ReserveClaim(claim) : known;
}

// Asks the kubelet which other GPUs the claim's containers have, if that can matter to their links or to renderD128.
absl::Status ClaimManager::InspectContainers(Claim& claim) {
  const auto wants_alias = [&](const Claim& each) { return parts_.claim_specs.WantsRenderD128(each); };
  const std::vector<Claim> others =
      parts_.state.Read([&](const Snapshot& snapshot) { return ClaimsOfItsPods(snapshot.claims, claim); });
  const bool check_device_plugin = wants_alias(claim) && options_.policy.device_plugin.serves();
  if (others.empty() && !check_device_plugin) return absl::OkStatus();
  const bool alias_at_stake = wants_alias(claim) || std::ranges::any_of(others, wants_alias);
  const absl::StatusOr<std::vector<ContainerClaims>> listed = options_.pods.list_containers();
  const std::vector<ContainerClaims> containers = listed.value_or(std::vector<ContainerClaims>());
  if (!others.empty()) claim.used_with.clear();
  for (const Claim& other : others) {
    if (ShareAContainer(claim, other, containers)) claim.used_with.insert(other.ref.uid);
  }
  const auto has_both = [&](const ContainerClaims& each) { return each.Has(claim.ref) && each.has_device_plugin_gpu; };
  if (check_device_plugin && (!listed.ok() || std::ranges::any_of(containers, has_both))) {
    for (AllocatedDevice& allocated : claim.allocation) allocated.render_d128 = false;
  }
  parts_.state.UpdateClaim(claim);
  // A retry does not bring a socket that is missing.
  if (absl::IsNotFound(listed.status()) || !alias_at_stake) return absl::OkStatus();
  return Annotate("cannot tell whether renderD128 would hide another GPU of the container", listed.status());
}

absl::Status ClaimManager::SyncAndWriteSpec(const Claim& claim, Time deadline) {
  RETURN_IF_ERROR(records_.Save(claim));
  std::set<PciAddress> used;
  std::set<PciAddress> with_admin_access;
  for (const PciAddress& address : claim.addresses()) (claim.Uses(address) ? used : with_admin_access).insert(address);
  RETURN_IF_ERROR(devices_.SyncNow(used, deadline));
  devices_.SyncNow(with_admin_access, deadline).IgnoreError();  // Admin access is needed most when a GPU hangs.
  RETURN_IF_ERROR(
      parts_.state.Read([&](const Snapshot& snapshot) { return CheckGpusUsable(snapshot.devices, claim); }));
  parts_.specs.Flush(deadline);  // The other claims' specs, which this one's sync may have changed.
  RETURN_IF_ERROR(parts_.specs.Sync(claim.ref.uid));
  for (const Uid& other :
       parts_.state.Read([&](const Snapshot& snapshot) { return parts_.specs.DependentsOf(snapshot, claim); }))
    RETURN_IF_ERROR(parts_.specs.Sync(other));
  return absl::OkStatus();
}

absl::Status ClaimManager::Unprepare(const Uid& uid) {
  const KeyedMutex::Lock lock(records_.locks(), uid.text());
  const std::optional<Claim> claim = parts_.state.FindClaim(uid);
  if (claim) containers_.Finish(*claim);
  RETURN_IF_ERROR(terminating_.Unprepare(uid));
  if (claim) log::Info("unprepared claim ", claim->ref.ToString());
  return absl::OkStatus();
}

void ClaimManager::Repair() {
  stale_.Trigger();
  device_numbers_.Collect();
  containers_.SendAgain();
  records_.Repair();
}

}  // namespace intel_gpu::claims
