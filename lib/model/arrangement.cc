#include "lib/model/arrangement.h"

namespace intel_gpu {

std::optional<Way> WantedWay(const Verdict& verdict, const Gates& gates) {
  Way way = verdict.way;
  if (!way.sharing.shared()) return way;
  if (!gates.shares) return std::nullopt;
  if (*gates.shares) return way;
  return Way{.side = way.side == Side::kBoth ? Side::kDevicePlugin : way.side};
}

Arrangement Advance(const Arrangement& current, const Way& wanted, const std::vector<Holder>& holders,
                    const std::optional<std::vector<std::string>>& pods) {
  const Sharing& from = current.way.sharing;
  // Shares on a GPU that we never shared are another driver's, or our record of it was lost. They may go on.
  const bool counted_alike = !from.shared() || from.mode == wanted.sharing.mode;
  Arrangement next{.way = current.way};
  for (const Holder& holder : holders) {
    // The first test also catches a claim that was allocated before a change and prepared after it.
    const bool misfit = holder.shares != wanted.sharing.shared() || (holder.shares && !counted_alike);
    if (misfit || !HasDra(wanted.side)) next.awaited.push_back(holder);
  }
  if (!HasDevicePlugin(wanted.side) && wanted.sharing.mode != Sharing::Mode::kUnlimited) {
    if (pods) next.awaited_pods = *pods;
    if (!pods && HasDevicePlugin(current.way.side)) next.awaited_pods = {"those that the kubelet has yet to name"};
  }
  if (next.awaited.empty() && next.awaited_pods.empty()) next.way = wanted;
  return next;
}

}  // namespace intel_gpu
