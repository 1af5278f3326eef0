#include "lib/deviceplugin/manager.h"

#include "lib/deviceplugin/resources.h"

namespace intel_gpu::deviceplugin {
namespace {

// A kubelet that is restarting, or has yet to notice that our last connection ended, is no news.
constexpr int kQuietFailures = 3;

}  // namespace

Manager::Manager(Source source, Sockets sockets) : source_(source), sockets_(std::move(sockets)) {}

Manager::~Manager() { Stop(); }

void Manager::Stop() {
  stop_.Raise();
  const std::scoped_lock lock(mutex_);
  endpoints_.clear();
}

absl::Status Manager::MendEach() {
  const std::scoped_lock lock(mutex_);
  if (stop_.raised()) return absl::OkStatus();
  for (const auto& [name, units] : ResourcesOf(source_.node.state().devices(), source_.policy)) {
    std::unique_ptr<Endpoint>& endpoint = endpoints_[name];
    if (!endpoint) endpoint = std::make_unique<Endpoint>(source_, sockets_, name, [this] { Mend(); });
  }
  absl::Status status;
  for (const auto& [name, endpoint] : endpoints_) status.Update(endpoint->Mend());
  return status;
}

void Manager::MendNow() {
  const absl::Status status = MendEach();
  ready_ = status.ok();
  failures_ = status.ok() ? 0 : failures_ + 1;
  if (status.ok() || failures_ > kQuietFailures) trouble_.Report(status);
  if (status.ok()) return backoff_.Reset();
  if (!stop_.Wait(Now() + backoff_.Next())) Mend();
}

}  // namespace intel_gpu::deviceplugin
