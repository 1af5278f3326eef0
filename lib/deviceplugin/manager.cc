#include "lib/deviceplugin/manager.h"

#include <thread>

#include "lib/deviceplugin/resources.h"
#include "lib/deviceplugin/sockets.h"

namespace intel_gpu::deviceplugin {
namespace {

// A kubelet that is restarting, or has yet to notice that our last connection ended, is not worth a warning.
constexpr int kQuietFailures = 3;
// The kubelet may have chosen our endpoint for a call just before the successor registered.
constexpr Duration kLastCallDelay = 100ms;

}  // namespace

Manager::~Manager() { Stop(); }

void Manager::Stop() {
  stop_.Raise();
  const std::scoped_lock lock(mutex_);
  endpoints_.clear();
}

void Manager::StopRegistering() {
  stop_.Raise();
  const std::scoped_lock wait_for_repair(mutex_);
}

void Manager::HandOver(const kubelet::Endpoints& owner) {
  std::this_thread::sleep_for(kLastCallDelay);
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, endpoint] : endpoints_) {
    if (owner.resources.contains(name)) endpoint->HandOver();
  }
  endpoints_.clear();
}

kubelet::Endpoints Manager::endpoints() const {
  const std::scoped_lock lock(registered_mutex_);
  return registered_;
}

absl::Status Manager::RepairEach(bool& awaits_predecessor) {
  const std::scoped_lock lock(mutex_);
  if (stop_.raised()) return absl::OkStatus();
  for (const auto& [name, plugin_devices] : ResourcesOf(source_.state->devices(), source_.policy)) {
    std::unique_ptr<Endpoint>& endpoint = endpoints_[name];
    if (!endpoint) endpoint = std::make_unique<Endpoint>(source_, name, [this] { Repair(); });
  }
  absl::Status status;
  kubelet::Endpoints registered;
  for (const auto& [name, endpoint] : endpoints_) {
    status.Update(endpoint->Repair());
    if (const auto socket = endpoint->socket()) registered.resources[name] = *socket;
    awaits_predecessor |= endpoint->awaits_predecessor();
  }
  if (status.ok()) RemoveDeadSockets(source_.directory);  // Until then they tell whose devices the kubelet still has.
  registered.complete = status.ok();
  const std::scoped_lock registered_lock(registered_mutex_);
  registered_ = std::move(registered);
  return status;
}

void Manager::RepairNow() {
  bool awaits_predecessor = false;
  const absl::Status status = RepairEach(awaits_predecessor);
  failures_ = status.ok() ? 0 : failures_ + 1;
  if (status.ok() || failures_ > kQuietFailures) error_log_.Report(status);
  if (status.ok() && !awaits_predecessor) return backoff_.Reset();
  if (!stop_.Wait(Now() + backoff_.Next())) Repair();
}

}  // namespace intel_gpu::deviceplugin
