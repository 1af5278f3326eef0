#include "lib/kubelet/pod_watch.h"

#include "lib/kubelet/grpc_server.h"
#include "lib/kubelet/pod_resources.h"

namespace intel_gpu::kubelet {
namespace {

constexpr Duration kInterval = 1s;

bool Any(const Devices& devices, bool (*holds)(const Arrangement&)) {
  return std::ranges::any_of(devices, [&](const auto& entry) { return holds(entry.second.arrangement); });
}

bool AwaitsPods(const Arrangement& arrangement) { return !arrangement.awaited_pods.empty(); }

// The node asks once a minute whether such claims are still in use.
bool AwaitsClaims(const Arrangement& arrangement) { return !arrangement.awaited.empty(); }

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
  const bool awaits_pods = Any(devices, AwaitsPods);
  if (!owed_ && !awaits_pods && !Any(devices, AwaitsClaims)) return;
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
