#include "lib/kubelet/pod_watch.h"

#include "lib/kubelet/pod_resources.h"

namespace intel_gpu::kubelet {
namespace {

constexpr Duration kInterval = 1s;

bool Any(const Devices& devices, bool (*holds)(const Arrangement&)) {
  return std::ranges::any_of(devices, [&](const auto& entry) { return holds(entry.second.arrangement); });
}

bool AwaitsPods(const Arrangement& arrangement) { return !arrangement.awaited_pods.empty(); }

// Only the kubelet can tell whether such a claim is still in use.
bool AwaitsNameless(const Arrangement& arrangement) {
  return std::ranges::any_of(arrangement.awaited, [](const Holder& holder) { return holder.ref.name.empty(); });
}

}  // namespace

std::optional<PodUses> PodWatch::AskFirst() {
  const absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  answered_ = uses.ok();
  if (!uses.ok()) return std::nullopt;
  return last_ = *uses;
}

void PodWatch::Run() {
  const Devices devices = node_.state().devices();
  if (!Any(devices, AwaitsPods) && !Any(devices, AwaitsNameless)) return;
  absl::StatusOr<PodUses> uses = ListPodUses(socket_);
  trouble_.Report(Within("cannot learn which pods hold GPUs", uses.status()));
  if (uses.ok()) {
    // A kubelet that has just started lists no pods yet, so a pod has ended only when two answers in a row lack it.
    PodUses recent = std::exchange(last_, *uses);
    recent.merge(*uses);
    if (answered_) node_.SetPodUses(recent);
  }
  answered_ = uses.ok();
  if (Any(devices, AwaitsPods) && !stop_.Wait(Now() + kInterval)) Kick();
}

}  // namespace intel_gpu::kubelet
