#include "lib/kubelet/pod_watch.h"

#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"
#include "lib/model/vfio.h"

namespace intel_gpu::kubelet {
namespace {

constexpr Duration kInterval = 1s;
constexpr Duration kRefreshInterval = 20s;

bool AwaitsPods(const Devices::value_type& entry) {
  return std::ranges::any_of(BlockingConsumersOf(entry.second),
                             [](const Consumer& consumer) { return !consumer.claim; });
}

// The node asks once a minute whether such claims are still in use.
bool AwaitsClaims(const Devices::value_type& entry) {
  return std::ranges::any_of(BlockingConsumersOf(entry.second),
                             [](const Consumer& consumer) { return consumer.claim.has_value(); });
}

}  // namespace

std::optional<PodUses> PodWatch::AskFirst() {
  const absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  return TakeOver(uses.ok() ? std::optional(*uses) : std::nullopt);
}

std::optional<PodUses> PodWatch::TakeOver(const std::optional<PodUses>& uses) {
  needs_first_list_ = !uses && IsListening(socket_);
  last_ = uses.value_or(PodUses());
  // A kubelet that has just started lists no pods yet, so an empty answer proves nothing.
  return last_.empty() ? std::nullopt : std::optional(last_);
}

absl::Status PodWatch::Refresh() {
  ASSIGN_OR_RETURN(PodUses first, ListPodUses(socket_));
  stop_.Wait(Now() + kInterval);
  ASSIGN_OR_RETURN(PodUses second, ListPodUses(socket_));
  first.merge(second);
  node_.SetPodUses(first);
  return absl::OkStatus();
}

void PodWatch::Run() {
  const Devices devices = node_.state().devices();
  const bool awaits_pods = std::ranges::any_of(devices, AwaitsPods);
  // Every change of a GPU triggers this, so refresh at most once in kRefreshInterval.
  const bool needs_refresh = (!answered_ || Now() >= asked_at_ + kRefreshInterval) &&
                             (node_.state().Read(HasMonitor) || node_.state().Read(HasClaimsThatBlockRebind));
  if (!needs_first_list_ && !awaits_pods && !needs_refresh && std::ranges::none_of(devices, AwaitsClaims)) return;
  asked_at_ = Now();
  absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  if (awaits_pods) error_log_.Report(Annotate("cannot learn which pods hold GPUs", uses.status()));
  if (uses.ok()) {
    // A kubelet that has just started lists no pods, so a pod has ended only when two answers in a row lack it.
    PodUses recent = std::exchange(last_, *uses);
    recent.merge(*uses);
    if (answered_) {
      node_.SetPodUses(recent);
      needs_first_list_ = false;
    }
  }
  answered_ = uses.ok();
  if ((awaits_pods || (needs_first_list_ && answered_)) && !stop_.Wait(Now() + kInterval)) Trigger();
}

}  // namespace intel_gpu::kubelet
