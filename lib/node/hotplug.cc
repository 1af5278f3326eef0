#include "lib/node/hotplug.h"

#include <thread>

#include "absl/strings/match.h"

namespace intel_gpu::node {
namespace {

// A driver's events for one bind come within this time of each other.
constexpr Duration kSettleTime = 50ms;
constexpr size_t kMaxDetail = 64;

bool IsRelevant(const kernel::Uevent& event) {
  // A monitor that is plugged in changes the card too.
  if (event.subsystem == "drm") return event.action != "change" || !event.properties.contains("HOTPLUG");
  if (event.subsystem == "drivers") return absl::StartsWith(event.devpath, "/bus/pci/");
  return event.subsystem == "pci" || event.subsystem == "mei";
}

void Fold(const kernel::Uevent& event, Signals& signals) {
  signals.stirred = true;
  if (event.subsystem == "pci" && (event.action == "unbind" || event.action == "remove")) {
    signals.unbound = true;
    signals.removed |= event.action == "remove";
    signals.wedged.reset();
  }
  signals.recovered |= event.Property("ERROR_EVENT") == "SUCCESSFUL_RECOVERY";
  if (event.subsystem != "drm" || event.action != "change") return;
  if (event.properties.contains("WEDGED")) signals.wedged = ValidUtf8(event.Property("WEDGED").substr(0, kMaxDetail));
  if (event.Property("RESET") == "1") ++signals.resets;
  // Up to Linux 6.12, i915 says nothing more when the reset fails.
  signals.ask |= event.properties.contains("ERROR");
}

}  // namespace

void Hotplug::Notice(const kernel::Uevent& event) {
  const std::optional<PciAddress> address = event.Function();
  if (!IsRelevant(event)) return;
  if (address) node_.Signal(*address, [&](Signals& signals) { Fold(event, signals); });
  Request();
}

void Hotplug::NoticeLoss() {
  for (const auto& [address, device] : node_.state().devices()) {
    node_.Signal(address, [](Signals& signals) { signals.ask = true; });
  }
  Request();
}

void Hotplug::Request() {
  // An idle job with a request outstanding could not get its thread.
  if (!requested_.exchange(true) || job_.idle()) job_.Kick();
}

void Hotplug::Scan() {
  std::this_thread::sleep_until(*pace_.Book(Now() + kSettleTime));
  requested_ = false;
  node_.Rescan();
}

}  // namespace intel_gpu::node
