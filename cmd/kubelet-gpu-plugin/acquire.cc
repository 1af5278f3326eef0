#include "cmd/kubelet-gpu-plugin/acquire.h"

#include <thread>

#include "lib/base/recovery.h"
#include "lib/control/client.h"
#include "lib/kubelet/plugin.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu {
namespace {

constexpr Duration kRetryInterval = 100ms;
constexpr Duration kLockInterval = 2ms;  // The kubelet's calls wait meanwhile.
constexpr Duration kReleaseTime = 10s;
// An owner that can yield marks itself right after it has taken the lock.
constexpr Duration kMarkTime = 1s;
// Intel's driver closes its socket first, and then finishes its calls.
constexpr Duration kIntelStopTime = 1s;

// Intel's driver takes no lock.
bool IntelListens(const config::Config& config, const checkpoint::Lock& lock) {
  return config.policy.dra && !lock.HasStandby() &&
         kubelet::IsListening(absl::StrCat(config.plugin_directory(), "/", kubelet::Plugin::SocketName()));
}

// What the settings say of the API server cannot be checked without a request.
absl::Status CheckApiServer(const config::Config& config, kube::Api* api) {
  if (!config.policy.dra) return absl::OkStatus();
  return api->Send("GET", "/api/v1/nodes/" + http::Escape(config.node_name)).status();
}

bool HasLimits(const Policy& policy) {
  return std::ranges::any_of(policy.rules, [](const Rule& rule) { return rule.power_limit || rule.max_frequency; });
}

absl::StatusOr<bool> AcquireBy(checkpoint::Lock& lock, Time deadline) {
  while (true) {
    ASSIGN_OR_RETURN(const bool acquired, lock.TryAcquire());
    if (acquired || Now() >= deadline) return acquired;
    std::this_thread::sleep_for(kLockInterval);
  }
}

}  // namespace

absl::StatusOr<control::Yielded> AcquireState(const config::Config& config, checkpoint::Lock& lock, kube::Api* api,
                                              const std::function<void(bool)>& set_blocked) {
  log::Deduplicator error_log;
  Backoff backoff{200ms, 15s};
  Time check_at;
  bool checked = false;
  Time marked_at = Now();
  bool waited = false;
  bool saw_intel = false;
  for (;; std::this_thread::sleep_for(kRetryInterval)) {
    ASSIGN_OR_RETURN(const bool acquired, lock.TryAcquire());
    if (acquired && !IntelListens(config, lock)) {
      if (saw_intel) std::this_thread::sleep_for(kIntelStopTime);
      return control::Yielded();
    }
    if (acquired) lock.Release();
    saw_intel |= acquired;
    if (!std::exchange(waited, true)) {
      log::Info("waiting for another instance to yield or end");
      CountRecovery(Recovery::kInstance);
    }

    if (!checked && Now() >= check_at) {
      const absl::Status status = CheckApiServer(config, api);
      error_log.Report(Annotate("the running plugin stays, because this one cannot read its Node", status));
      checked = status.ok();
      check_at = Now() + backoff.Next();
    }
    const bool can_yield = lock.OwnerCanYield();
    if (can_yield) marked_at = Now();
    const bool blocked = checked && Now() >= marked_at + kMarkTime;
    set_blocked(blocked);
    if (blocked) error_log.Report(Refused("the running plugin cannot yield, so this one serves once it has ended"));
    if (!checked || !can_yield) continue;

    absl::StatusOr<control::Yielded> yielded = control::Yield(config.control_socket(), !HasLimits(config.policy));
    log::Debug("asked the running plugin to yield: ", yielded.status().ToString());
    ASSIGN_OR_RETURN(const bool released, yielded.ok() ? AcquireBy(lock, Now() + kReleaseTime) : false);
    if (released) return yielded;
    marked_at = Now();
  }
}

}  // namespace intel_gpu
