#include "lib/claims/stale_claims.h"

#include "lib/base/recovery.h"

namespace intel_gpu::claims {

bool StaleClaims::ReleaseIfStale(const StaleCandidate& candidate, const CallContext& call) {
  const ClaimRef& ref = candidate.ref;
  const Time asked_at = Now();
  const ClaimUse use_state = candidate.use_state ? *candidate.use_state : ClaimUseOf(options_.fetch(ref, call));
  const auto is_stale = [&] { return state_.UpdateStaleness(ref.uid, use_state, asked_at, options_.timeout); };
  if (!is_stale()) return false;
  const KeyedMutex::Lock lock(records_.locks(), ref.uid.text(), std::min(call.deadline, records_.LockDeadline()));
  // It may have been prepared again meanwhile.
  if (!lock.owns() || !is_stale()) return false;

  const bool was_prepared = state_.FindClaim(ref.uid).has_value();
  const absl::Status status = records_.Release(ref.uid);
  error_log_.Report(Annotate("cannot release the stale claim " + ref.ToString(), status));
  if (status.ok() && was_prepared)
    Recovered(Recovery::kStaleClaim, "claim ", ref.ToString(), " is stale, and no longer holds its GPUs");
  return status.ok();
}

void StaleClaims::Run() {
  constexpr Duration kFetchTimeout = 10s;
  const CandidateOptions options{options_.has_api_server, Now() >= previous_boot_due_};
  if (options.previous_boot) previous_boot_due_ = Now() + options_.timeout;
  const auto candidates = state_.Read([&](const Snapshot& snapshot) { return StaleCandidatesOf(snapshot, options); });
  for (const StaleCandidate& candidate : candidates) ReleaseIfStale(candidate, {Now() + kFetchTimeout});
}

}  // namespace intel_gpu::claims
