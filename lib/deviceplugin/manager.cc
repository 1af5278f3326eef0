#include "lib/deviceplugin/manager.h"

#include "lib/deviceplugin/resources.h"
#include "lib/deviceplugin/sockets.h"

namespace intel_gpu::deviceplugin {
namespace {

// A kubelet that is restarting, or has yet to notice that our last connection ended, is not worth a warning.
constexpr int kQuietFailures = 3;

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
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, endpoint] : endpoints_) {
    const auto successor = owner.resources.find(name);
    if (successor != owner.resources.end()) error_log_.Report(endpoint->HandOver(successor->second));
  }
  endpoints_.clear();
}

kubelet::Endpoints Manager::endpoints() const {
  const std::scoped_lock lock(registered_mutex_);
  return registered_;
}

absl::Status Manager::RepairEach() {
  const std::scoped_lock lock(mutex_);
  if (stop_.raised()) return absl::OkStatus();
  for (const auto& [name, plugin_devices] : ResourcesOf(source_.state->devices(), source_.policy)) {
    std::unique_ptr<Endpoint>& endpoint = endpoints_[name];
    if (!endpoint) endpoint = std::make_unique<Endpoint>(source_, name, [this] { Repair(); });
  }
  RemoveDeadSockets(source_.directory);
  absl::Status status;
  kubelet::Endpoints registered;
  for (const auto& [name, endpoint] : endpoints_) {
    status.Update(endpoint->Repair());
    if (const auto sockets = endpoint->sockets()) registered.resources[name] = *sockets;
  }
  registered.complete = status.ok();
  const std::scoped_lock registered_lock(registered_mutex_);
  registered_ = std::move(registered);
  return status;
}

void Manager::RepairNow() {
  const absl::Status status = RepairEach();
  failures_ = status.ok() ? 0 : failures_ + 1;
  if (status.ok() || failures_ > kQuietFailures) error_log_.Report(status);
  if (status.ok()) return backoff_.Reset();
  if (!stop_.Wait(Now() + backoff_.Next())) Repair();
}

}  // namespace intel_gpu::deviceplugin
