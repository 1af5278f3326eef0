#include "lib/model/policy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace intel_gpu {
namespace {

template <typename T>
bool Allows(const std::vector<T>& list, const T& value) {
  return list.empty() || std::ranges::count(list, value) > 0;
}

bool Matches(const Match& match, const Gpu& gpu, const std::string& node_name) {
  return Allows(match.ids, gpu.id) && Allows(match.addresses, gpu.address) &&
         (Allows(match.models, absl::AsciiStrToLower(gpu.model)) ||
          Allows(match.models, absl::AsciiStrToLower(gpu.platform))) &&
         Allows(match.drivers, gpu.driver) && Allows(match.kinds, gpu.kind) && Allows(match.nodes, node_name) &&
         Allows(match.types, std::string(gpu.type()));
}

Side SideOf(const Policy& policy, const Rule& rule, bool id_allowed, const Sharing& sharing) {
  const bool dra = policy.dra && rule.side != Side::kDevicePlugin;
  if (!policy.device_plugin.enabled || !id_allowed || rule.side == Side::kDra) return dra ? Side::kDra : Side::kNone;
  return dra && sharing.mode == Sharing::Mode::kUnlimited ? Side::kBoth : Side::kDevicePlugin;
}

uint32_t SlotsOf(const Policy& policy, const Rule& rule) {
  if (rule.sharing && !rule.sharing->shared()) return 1;
  if (rule.sharing && rule.sharing->count > 0) return std::min<uint32_t>(rule.sharing->count, kMaxSlots);
  return static_cast<uint32_t>(policy.device_plugin.slots);
}

}  // namespace

absl::StatusOr<Sharing> Sharing::Parse(absl::string_view text) {
  for (const Mode mode : {Mode::kExclusive, Mode::kUnlimited, Mode::kMemory}) {
    if (absl::AsciiStrToLower(text) == Sharing{mode}.ToString()) return Sharing{mode};
  }
  Sharing sharing{Mode::kCount};
  if (absl::SimpleAtoi(text, &sharing.count) && sharing.count >= 1 && sharing.count <= kMaxShares) return sharing;
  return Invalid("disabled, unlimited, memory or a number from 1 to ", kMaxShares);
}

std::string Sharing::ToString() const {
  switch (mode) {
    case Mode::kUnlimited:
      return "unlimited";
    case Mode::kCount:
      return absl::StrCat(count);
    case Mode::kMemory:
      return "memory";
    case Mode::kExclusive:
      break;
  }
  return "disabled";
}

const char* ToString(Side side) {
  constexpr const char* kNames[] = {"dra", "devicePlugin", "both", "none"};
  return kNames[static_cast<int>(side)];
}

Verdict Decide(const Policy& policy, const Gpu& gpu) {
  const auto found =
      std::ranges::find_if(policy.rules, [&](const Rule& each) { return Matches(each.match, gpu, policy.node_name); });
  const Rule rule = found == policy.rules.end() ? Rule() : *found;
  const bool id_allowed =
      Allows(policy.device_plugin.allowed, gpu.id) && std::ranges::count(policy.device_plugin.denied, gpu.id) == 0;

  const std::optional<int> vfs = gpu.parent ? std::nullopt : rule.vfs;
  // The same rule may also match the VFs, and then it is they that go to VFIO.
  const VfioRule vfio = vfs > 0 && rule.vfio == VfioRule::kAlways ? VfioRule::kDefault : rule.vfio;
  const bool vfio_only = vfio == VfioRule::kAlways || IsVfioDriver(gpu.driver);

  Sharing sharing = vfio_only ? Sharing() : rule.sharing.value_or(policy.sharing);
  const Side side = rule.exclude ? Side::kNone : SideOf(policy, rule, id_allowed && !vfio_only, sharing);
  // It takes two steps of memory to share any.
  if (!HasDra(side) || (sharing.mode == Sharing::Mode::kMemory && gpu.memory < 2 * kMiB)) sharing = {};
  return {.rule = found == policy.rules.end() ? 0 : static_cast<size_t>(found - policy.rules.begin()) + 1,
          .excluded = rule.exclude,
          .way = {sharing, side},
          .slots = SlotsOf(policy, rule),
          .monitored = id_allowed && !rule.exclude,
          .vfio = vfio,
          .vfs = vfs};
}

}  // namespace intel_gpu
