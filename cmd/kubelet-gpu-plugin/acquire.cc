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
constexpr Duration kAnswerTime = 30s;    // Beyond the time for which the owner may wait.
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

// Checks the credentials and the node's name before the running plugin is asked to yield.
class ApiServerCheck {
 public:
  ApiServerCheck(const config::Config& config, kube::Api* api) : config_(config), api_(api) {}

  // Sends a request if one is due.
  bool HasPassed() {
    if (passed_ || Now() < next_try_) return passed_;
    const absl::Status status = api_->Send("GET", "/api/v1/nodes/" + http::Escape(config_.node_name)).status();
    error_log_.Report(Annotate("the running plugin stays, because this one cannot read its Node", status));
    passed_ = status.ok();
    next_try_ = Now() + backoff_.Next();
    return passed_;
  }

 private:
  const config::Config& config_;
  kube::Api* const api_;
  bool passed_ = !config_.policy.dra;
  Time next_try_;
  Backoff backoff_{200ms, 15s};
  log::Deduplicator error_log_;
};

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
  ApiServerCheck api_server(config, api);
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

    const bool checked = api_server.HasPassed();
    const bool can_yield = lock.OwnerCanYield();
    if (can_yield) marked_at = Now();
    const bool blocked = checked && Now() >= marked_at + kMarkTime;
    set_blocked(blocked);
    if (blocked) error_log.Report(Refused("the running plugin cannot yield, so this one serves once it has ended"));
    if (!checked || !can_yield) continue;

    absl::StatusOr<control::Yielded> yielded =
        control::Yield(config.control_socket(), !HasLimits(config.policy), config.handover_timeout + kAnswerTime);
    log::Debug("asked the running plugin to yield: ", yielded.status().ToString());
    ASSIGN_OR_RETURN(const bool released, yielded.ok() ? AcquireBy(lock, Now() + kReleaseTime) : false);
    if (released) return yielded;
    marked_at = Now();
  }
}

}  // namespace intel_gpu
