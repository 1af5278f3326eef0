#include "lib/kubelet/pod_watch.h"

#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"
#include "lib/model/lending.h"

namespace intel_gpu::kubelet {
namespace {

constexpr Duration kInterval = 1s;
constexpr Duration kCuriousInterval = 20s;

bool AwaitsPods(const Devices::value_type& entry) {
  return !entry.second.arrangement.awaited_pods.empty() || !entry.second.binding.awaited.pods.empty();
}

// The node asks once a minute whether such claims are still in use.
bool AwaitsClaims(const Devices::value_type& entry) {
  return !entry.second.arrangement.awaited.empty() || !entry.second.binding.awaited.claims.empty();
}

}  // namespace

std::optional<PodUses> PodWatch::AskFirst() {
  const absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  owed_ = !uses.ok() && IsListening(socket_);
  last_ = uses.value_or(PodUses());
  // A kubelet that has just started lists no pods yet, so an empty answer proves nothing.
  return last_.empty() ? std::nullopt : std::optional(last_);
}

void PodWatch::Run() {
  const Devices devices = node_.state().devices();
  const bool awaits_pods = std::ranges::any_of(devices, AwaitsPods);
  // Each change of a GPU leads here, and these can wait.
  const bool curious = (!answered_ || Now() >= asked_at_ + kCuriousInterval) &&
                       (node_.state().Read(HasMonitor) || node_.state().Read(HasQuietHolders));
  if (!owed_ && !awaits_pods && !curious && std::ranges::none_of(devices, AwaitsClaims)) return;
  asked_at_ = Now();
  absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  if (awaits_pods) trouble_.Report(Within("cannot learn which pods hold GPUs", uses.status()));
  if (uses.ok()) {
    // For the same reason, a pod has ended only when two answers in a row lack it.
    PodUses recent = std::exchange(last_, *uses);
    recent.merge(*uses);
    if (answered_) {
      node_.SetPodUses(recent);
      owed_ = false;
    }
  }
  answered_ = uses.ok();
  if ((awaits_pods || (owed_ && answered_)) && !stop_.Wait(Now() + kInterval)) Kick();
}

}  // namespace intel_gpu::kubelet
