#include "lib/deviceplugin/resources.h"

#include <algorithm>
#include <set>

#include "lib/plan/publish.h"

namespace intel_gpu::deviceplugin {
namespace {

// So that card2 comes before card10.
struct ByNumber {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

struct Card {
  std::set<std::string, ByNumber> free;
  size_t taken = 0;  // By this container.
};

// The card with the lowest rank gives the next id.
std::pair<int64_t, int64_t> Rank(AllocationPolicy policy, const Card& card) {
  const auto taken = static_cast<int64_t>(card.taken);
  const auto free = static_cast<int64_t>(card.free.size());
  switch (policy) {
    case AllocationPolicy::kBalanced:
      return {taken, -free};
    case AllocationPolicy::kPacked:
      return {card.taken > 0 ? 0 : 1, free};
    case AllocationPolicy::kNone:
      break;
  }
  return {taken, 0};  // Whoever asks for two most likely wants two GPUs.
}

}  // namespace

Resources ResourcesOf(const Devices& devices, const DevicePluginPolicy& policy) {
  Resources resources;
  for (const auto& [address, device] : devices) {
    const Gpu& gpu = device.gpu;
    if (!gpu.card) continue;
    for (uint32_t index = 0; IsOfferedToDevicePlugin(device) && index < device.config.shared_dev_num; ++index) {
      resources[*gpu.driver].push_back(
          {DeviceId(*gpu.card, index), {gpu.name()}, gpu.numa_node, device.faults.empty()});
    }
    if (policy.monitoring && device.config.monitored) {
      std::vector<PluginDevice>& plugin_devices =
          resources[policy.split_monitoring ? *gpu.driver + "_monitoring" : "monitoring"];
      if (plugin_devices.empty()) plugin_devices.push_back({.id = "all", .monitoring = true});
      plugin_devices.front().gpus.push_back(gpu.name());
    }
  }
  return resources;
}

std::vector<std::string> Prefer(AllocationPolicy policy, const std::vector<std::string>& available,
                                const std::vector<std::string>& required, size_t size) {
  std::map<std::string, Card, ByNumber> cards;
  for (const std::string& id : available) cards[CardOfDeviceId(id)].free.insert(id);
  std::vector<std::string> chosen;
  const auto take = [&](std::string id) {
    Card& card = cards[CardOfDeviceId(id)];
    card.free.erase(id);
    ++card.taken;
    chosen.push_back(std::move(id));
  };
  for (const std::string& id : required) take(id);
  while (chosen.size() < size) {
    const Card* best = nullptr;
    for (const auto& [name, card] : cards) {
      if (!card.free.empty() && (best == nullptr || Rank(policy, card) < Rank(policy, *best))) best = &card;
    }
    if (best == nullptr) break;
    take(*best->free.begin());
  }
  return chosen;
}

}  // namespace intel_gpu::deviceplugin
