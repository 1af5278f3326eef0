#include "lib/node/stale_review.h"

#include "lib/base/recovery.h"
#include "lib/model/lending.h"

namespace intel_gpu::node {
namespace {

constexpr Duration kReviewTime = 10s;

// True if the kubelet lists no pod on the GPU or its VFs.
bool IsUnused(const Snapshot& snapshot, const PciAddress& address) {
  if (!snapshot.pod_uses) return false;
  for (const auto& entry : snapshot.devices) {
    const Gpu& gpu = entry.second.gpu;
    if (gpu.address != address && gpu.parent != address) continue;
    if (std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) { return use.Of(gpu); })) return false;
  }
  return true;
}

bool IsUseOf(const PodUse& use, const Claim& claim) {
  if (!claim.ref.name.empty()) return use.ns == claim.ref.ns && use.claim == claim.ref.name;
  return std::ranges::any_of(claim.grants, [&](const Grant& grant) { return use.device == grant.gpu.ToString(); });
}

// True unless the kubelet has said that every claim of its pods is one of those that we know.
bool MayHaveUnknownClaims(const Snapshot& snapshot) {
  return !snapshot.pod_uses || std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) {
    return !use.claim.empty() &&
           std::ranges::none_of(snapshot.claims, [&](const auto& entry) { return IsUseOf(use, entry.second); });
  });
}

}  // namespace

bool StaleReview::HasLasted(Snapshot& snapshot, const Uid& uid) const {
  const Time since = snapshot.suspects.emplace(uid, Now()).first->second;
  return Now() - since >= options_.stale_after;
}

// A force-deleted pod vanishes from the API server while its container runs out its grace period, and its unprepare
// may be still to come. So a claim must have been without an allocation, and in the way, for some time.
bool StaleReview::ReleaseIfStale(const Claim& rival, const Caller& caller) {
  const Uid& uid = rival.ref.uid;
  const KeyedMutex::Lock lock(ledger_.locks(), uid.text(), std::try_to_lock);
  if (!lock.owns() || state_.FindClaim(uid).value_or(rival).ending) return false;
  // A claim without a name cannot be looked up. The evidence is that its GPU was allocated again, or is unused.
  const absl::Status allocation =
      rival.ref.name.empty() ? absl::NotFoundError("") : options_.fetch(rival.ref, caller).status();
  const bool stale = state_.Change([&](Snapshot& snapshot) {
    if (allocation.ok()) snapshot.suspects.erase(uid);
    return absl::IsNotFound(allocation) && snapshot.claims.contains(uid) && HasLasted(snapshot, uid);
  });
  if (!stale) return false;

  // It may as well be a monitoring pod's, which still needs its CDI names.
  const absl::Status status = rival.access_unknown ? ledger_.Demote(uid) : ledger_.Release(uid);
  if (!status.ok()) {
    log::Error("cannot release the stale claim ", rival.ref.ToString(), ": ", status.message());
    return false;
  }
  Recovered(Recovery::kStaleClaim, "claim ", rival.ref.ToString(), " is stale, and no longer holds its GPUs");
  return true;
}

void StaleReview::Release(const Uid& uid) {
  trouble_.Report(Within("cannot release the stale claim " + uid.text(), ledger_.Release(uid)));
}

void StaleReview::Run() {
  ReviewQuiet();
  ReviewEarlier();
  for (const auto& entry : state_.devices()) {
    const Device& device = entry.second;
    for (const auto* holders : {&device.arrangement.awaited, &device.binding.awaited.claims}) {
      for (const Holder& holder : *holders) {
        Review(holder, state_.Read([&](const Snapshot& snapshot) { return IsUnused(snapshot, entry.first); }));
      }
    }
  }
}

void StaleReview::Review(const Holder& holder, bool unused) {
  if ((holder.ref.name.empty() || !options_.has_api) && !unused) return;  // The API server cannot be asked.
  const Caller caller{Now() + kReviewTime};
  if (const std::optional<Claim> claim = state_.FindClaim(holder.ref.uid)) {
    ReleaseIfStale(*claim, caller);
  } else if (!holder.ref.name.empty() && absl::IsNotFound(options_.fetch(holder.ref, caller).status())) {
    // It is of an earlier boot, so it has no container to wait for.
    const KeyedMutex::Lock lock(ledger_.locks(), holder.ref.uid.text());
    if (!state_.FindClaim(holder.ref.uid)) Release(holder.ref.uid);
  }
}

// The kubelet is asked first, so that a node on which all is well sends the API server nothing.
void StaleReview::ReviewQuiet() {
  std::vector<Claim> unlisted;
  const std::set<Uid> unreadable = state_.Change([&](Snapshot& snapshot) {
    for (const auto& entry : snapshot.claims) {
      const Claim& claim = entry.second;
      // For a claim without a name, the kubelet's silence would be the only evidence.
      if (!snapshot.pod_uses || claim.ref.name.empty() || !IsQuietHolder(snapshot.devices, claim)) continue;
      if (std::ranges::any_of(*snapshot.pod_uses, [&](const PodUse& use) { return IsUseOf(use, claim); })) {
        snapshot.suspects.erase(entry.first);
      } else {
        unlisted.push_back(claim);
      }
    }
    return snapshot.unreadable;
  });
  for (const Claim& claim : unlisted) ReleaseIfStale(claim, {Now() + kReviewTime});
  for (const Uid& uid : unreadable) ReviewUnreadable(uid);
}

// Without its name, only the kubelet can tell that such a claim has gone.
void StaleReview::ReviewUnreadable(const Uid& uid) {
  const KeyedMutex::Lock lock(ledger_.locks(), uid.text());
  const bool stale = state_.Change([&](Snapshot& snapshot) {
    if (!snapshot.unreadable.contains(uid)) return false;
    if (!MayHaveUnknownClaims(snapshot)) return HasLasted(snapshot, uid);
    snapshot.suspects.erase(uid);
    return false;
  });
  if (stale) Release(uid);
}

// The kubelet has had time to prepare or unprepare each of them.
void StaleReview::ReviewEarlier() {
  if (Now() < earlier_due_) return;
  earlier_due_ = Now() + options_.stale_after;
  for (const auto& [uid, claim] : state_.Read([](const Snapshot& snapshot) { return snapshot.earlier; })) {
    Review({claim.ref}, /*unused=*/true);
  }
}

}  // namespace intel_gpu::node
