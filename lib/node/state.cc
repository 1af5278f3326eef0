#include "lib/node/state.h"

namespace intel_gpu::node {

State::Subscription::Subscription(const State& state, const Flag& flag) : state_(state), flag_(flag) {
  const std::scoped_lock lock(state_.subscribers_mutex_);
  state_.subscribers_.insert(&flag_);
}

State::Subscription::~Subscription() {
  const std::scoped_lock lock(state_.subscribers_mutex_);
  state_.subscribers_.erase(&flag_);
}

Devices State::devices() const {
  return Read([](const Snapshot& snapshot) { return snapshot.devices; });
}

std::optional<Device> State::Exchange(const PciAddress& address, const std::optional<Device>& device) {
  std::optional<Device> before;
  Change([&](Snapshot& snapshot) {
    if (auto entry = snapshot.devices.extract(address)) before = std::move(entry.mapped());
    if (device) snapshot.devices.emplace(address, *device);
  });
  if (before != device) {
    const std::scoped_lock lock(subscribers_mutex_);
    for (const Flag* flag : subscribers_) flag->Raise();
  }
  return before;
}

}  // namespace intel_gpu::node
