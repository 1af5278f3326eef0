#include "lib/plan/release.h"

#include "lib/model/vfio.h"

namespace intel_gpu {
namespace {

// Whether the kubelet lists a pod on the claim's GPUs, or on the GPU that it blocks or that GPU's VFs.
ClaimUse UseOfItsGpus(const Snapshot& snapshot, const Uid& uid, const PciAddress& blocked) {
  if (!snapshot.pod_uses) return ClaimUse::kUnknown;
  const Claim* claim = FindActive(snapshot.claims, uid);
  for (const auto& entry : snapshot.devices) {
    const Gpu& gpu = entry.second.gpu;
    if (gpu.address != blocked && gpu.parent != blocked && (claim == nullptr || !claim->IsAllocated(gpu.address)))
      continue;
    if (std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) { return use.Of(gpu); }))
      return ClaimUse::kInUse;
  }
  return ClaimUse::kGone;
}

bool IsUseOf(const PodUse& use, const Claim& claim) {
  if (claim.ref.name) return use.ns == claim.ref.ns && use.claim == claim.ref.name;
  return std::ranges::any_of(claim.allocation,
                             [&](const AllocatedDevice& allocated) { return use.device == allocated.gpu.ToString(); });
}

// True unless the kubelet has said that every claim of its pods is one of those that we know.
bool MayHaveUnknownClaims(const Snapshot& snapshot) {
  return !snapshot.pod_uses || std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) {
    return use.claim && std::ranges::none_of(snapshot.claims, [&](const auto& entry) {
             return entry.second.active() && IsUseOf(use, entry.second);
           });
  });
}

}  // namespace

ClaimUse ClaimUseOf(const absl::StatusOr<Claim>& fetched) {
  // It may have been allocated again, to the devices of another driver.
  if (fetched.ok()) return fetched->allocation.empty() ? ClaimUse::kGone : ClaimUse::kInUse;
  return absl::IsNotFound(fetched.status()) ? ClaimUse::kGone : ClaimUse::kUnknown;
}

std::vector<StaleCandidate> StaleCandidatesOf(const Snapshot& snapshot, CandidateOptions options) {
  std::vector<StaleCandidate> candidates;
  for (const auto& entry : snapshot.claims) {
    const Claim& claim = entry.second;
    if (claim.phase == Phase::kUnreadable) {
      candidates.push_back({claim.ref, MayHaveUnknownClaims(snapshot) ? ClaimUse::kInUse : ClaimUse::kGone});
    } else if (claim.phase == Phase::kPreviousBoot) {
      if (options.previous_boot) candidates.push_back({claim.ref});
    } else if (snapshot.pod_uses && claim.ref.name && BlocksRebind(snapshot.devices, claim)) {
      // For a claim without a name, the kubelet's silence would be the only evidence.
      const bool listed =
          std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) { return IsUseOf(use, claim); });
      candidates.push_back({claim.ref, listed ? std::optional(ClaimUse::kInUse) : std::nullopt});
    }
  }
  for (const auto& [address, device] : snapshot.devices) {
    for (const Consumer& consumer : BlockingConsumersOf(device)) {
      if (!consumer.claim || IsInPhase(snapshot.claims, consumer.claim->uid, Phase::kUnreadable)) continue;
      const bool can_ask = consumer.claim->name && options.has_api_server;
      candidates.push_back(
          {*consumer.claim,
           can_ask ? std::nullopt : std::optional(UseOfItsGpus(snapshot, consumer.claim->uid, address))});
    }
  }
  return candidates;
}

StaleCandidate CandidateOf(const Claim& conflicting) {
  return {conflicting.ref, conflicting.ref.name ? std::nullopt : std::optional(ClaimUse::kGone)};
}

bool MayPrepareAfterRelease(const Claim& claim, const Claim& stale) {
  return std::ranges::none_of(claim.allocation, &AllocatedDevice::vfio) &&
         std::ranges::none_of(stale.allocation, &AllocatedDevice::vfio);
}

ReleasePlan PlanRelease(const Claim& claim, ClaimUse use_state, Time asked_at, Duration timeout) {
  // It has no container to wait for.
  if (claim.phase == Phase::kPreviousBoot) return {.release = use_state == ClaimUse::kGone};
  if (claim.phase == Phase::kTerminating || claim.since > asked_at || use_state == ClaimUse::kInUse) return {};
  if (use_state == ClaimUse::kUnknown) return {claim.stale_since};
  const Time since = claim.stale_since.value_or(asked_at);
  return {since, asked_at - since >= timeout};
}

bool WaitsForContainers(const Claim& claim) {
  return !claim.adopted && !std::ranges::all_of(claim.allocation, &AllocatedDevice::admin);
}

Time TerminationDeadline(Time unprepared_at, bool watched, Duration timeout) {
  // While the kernel says that a container runs, a short --stale-claim-timeout does not overrule it.
  constexpr Duration kWatchedTimeout = 10min;
  return unprepared_at + (watched ? std::max(timeout, kWatchedTimeout) : timeout);
}

}  // namespace intel_gpu
