#include "cmd/kubelet-gpu-plugin/instance.h"

#include <thread>

#include "cmd/kubelet-gpu-plugin/acquire.h"
#include "lib/base/recovery.h"
#include "lib/control/client.h"
#include "lib/devices/probe.h"
#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"
#include "lib/metrics/activity.h"

namespace intel_gpu {
namespace {

constexpr Duration kCheckInterval = 20ms;
// The next owner has the lock by then, unless it has died.
constexpr Duration kFirstTryAsStandby = 500ms;
// If yielding takes longer, a GPU or the disk is hung, and only the end of the process releases the lock.
constexpr Duration kYieldTimeout = 8s;
constexpr Duration kHungYieldTimeout = 200ms;
constexpr int kTriesWithPods = 3;
constexpr Duration kHandOverTimeout = 5s;
constexpr Duration kRemoveSocketsTimeout = 1500ms;

}  // namespace

template <typename Use>
auto Instance::WithOwner(Use use) {
  const std::shared_lock lock(owner_mutex_);
  return owner_ ? std::optional(use(*owner_)) : std::nullopt;
}

Instance::Instance(DaemonParts parts, Loop& loop)
    : parts_(std::move(parts)), dispatcher_(std::bind_front(control::GetEndpoints, config_.control_socket())) {
  loop.Watch(ready_timeout_.fd(), [this] {
    ready_timeout_.Take();
    ready_check_.Wait(ready_check_.Trigger(), Now() + 1s);  // Not on this thread, since the owner may be deadlocked.
    if (!was_ready_ && lock_.HasReadyStandby())
      parts_.fail(Refused("not ready within --handover-timeout; exiting so that the previous plugin serves again"));
  });
  loop.Watch(yield_timeout_.fd(), [this] {
    if (yield_timeout_.Take() && Now() >= yield_deadline_.load() && !stepped_down_.raised())
      parts_.fail(Refused("a GPU or the disk does not answer; exiting so that the new plugin can serve"));
  });
}

absl::Status Instance::Run() {
  const auto set_blocked = [this](bool blocked) { ready_without_state_ = blocked && config_.ready_while_waiting; };
  ASSIGN_OR_RETURN(const control::Yielded previous, AcquireState(config_, lock_, parts_.api, set_blocked));
  ready_without_state_ = false;
  has_predecessor_ = lock_.HasStandby();
  if (has_predecessor_) log::Info("the previous instance has yielded");
  if (has_predecessor_) ready_timeout_.Set(config_.handover_timeout);
  const std::string suffix = has_predecessor_ ? kubelet::NewSocketSuffix() : "";
  if (config_.policy.dra) {
    dra_ = new kubelet::Plugin(dispatcher_, parts_.activity,
                               {config_.node_name, config_.plugin_directory(), config_.registry_directory(), suffix,
                                [this] { return lock_.HasStandby(); }});
  }
  RETURN_IF_ERROR(Own(suffix, has_predecessor_ ? std::optional(previous) : std::nullopt));
  while (true) {
    RETURN_IF_ERROR(StepDown());
    ASSIGN_OR_RETURN(const bool acquired, StandBy());
    if (!acquired) return absl::OkStatus();
    Recovered(Recovery::kInstance, "the new plugin has ended, so this one serves again");
    RETURN_IF_ERROR(Own(kubelet::NewSocketSuffix(), control::Yielded()));
  }
}

absl::Status Instance::Own(const std::string& socket_suffix, const std::optional<control::Yielded>& previous) {
  acquired_at_ = Now();
  if (parts_.api != nullptr) parts_.api->Resume();
  auto owner = std::make_unique<Owner>(
      Owner::Parts{parts_, lock_, dispatcher_, dra_, std::bind_front(&Instance::Yield, this)}, socket_suffix);
  {
    const std::scoped_lock lock(owner_mutex_);
    owner_ = std::move(owner);
  }
  absl::Status status = owner_->Run(previous);
  if (!status.ok()) dispatcher_.Close();
  return status;
}

// It goes on serving until nothing is under way that the next owner would lose or have to wait for, or until
// --handover-timeout has passed.
absl::StatusOr<control::Yielded> Instance::Yield(bool restore_limits, const CallContext& caller) {
  const std::scoped_lock lock(yield_mutex_);
  // Otherwise an old instance that restarts could keep the new one from ever being found ready.
  const bool must_report = has_predecessor_ && config_.healthcheck_port >= 0;
  const Time give_up_at = std::min(caller.deadline, Now() + config_.handover_timeout);
  control::Yielded yielded;
  bool ready = false;
  for (int tries = 0;; std::this_thread::sleep_for(kCheckInterval)) {
    if (caller.gone() || yield_deadline_.load() != kNever)
      return absl::AbortedError("another instance has asked first");
    ready = Ready();
    const bool is_new = Now() < acquired_at_ + config_.handover_timeout;
    if (Now() >= give_up_at) break;
    if ((is_new && (!ready || (must_report && !reported_ready_))) ||
        WithOwner(std::mem_fn(&Owner::IsBusy)).value_or(false))
      continue;
    // The list is of use only if no Allocate follows it. A busy node may have no such moment.
    const uint64_t calls = dispatcher_.calls();
    absl::StatusOr<PodUses> uses = absl::CancelledError();
    if (++tries <= kTriesWithPods) uses = kubelet::ListPodUses(config_.pod_resources_socket());
    if (!dispatcher_.CloseIfIdleSince(calls)) continue;
    if (uses.ok()) yielded.pod_uses = *uses;
    break;
  }
  log::Info("yielding to a new instance");
  ready_without_state_ = ready;
  restore_limits_ = restore_limits;
  BeginYield();
  return yielded;
}

void Instance::BeginYield() {
  const Duration timeout = WithOwner(std::mem_fn(&Owner::HasHungGpu)) == true ? kHungYieldTimeout : kYieldTimeout;
  Time never = kNever;
  if (!yield_deadline_.compare_exchange_strong(never, Now() + timeout)) return;
  yield_timeout_.Set(timeout);
  const std::shared_lock lock(owner_mutex_);
  if (owner_) owner_->Stop();
}

absl::Status Instance::StepDown() {
  dispatcher_.Close();
  if (parts_.api != nullptr) parts_.api->Suspend();
  const std::shared_ptr<deviceplugin::Manager> resources = owner_->device_plugin();
  if (resources) resources->StopRegistering();
  std::unique_lock owner_lock(owner_mutex_);
  std::unique_ptr<Owner> owner = std::move(owner_);
  owner_lock.unlock();
  owner.reset();
  if (restore_limits_.exchange(false) && config_.policy.may_write() && parts_.host.store.HasOriginalLimits())
    devices::Probe(parts_.host.kernel, parts_.host.store, kYieldTimeout, /*restore_limits=*/true);
  RETURN_IF_ERROR(lock_.StandBy(ready_without_state_));
  log::Info("standing by until this pod is deleted");
  if (resources) {
    const std::scoped_lock lock(resources_mutex_);
    old_resources_.push_back(resources);
  }
  resources_worker_.Trigger();
  stepped_down_.Raise();
  return absl::OkStatus();
}

absl::StatusOr<bool> Instance::StandBy() {
  for (Duration delay = kFirstTryAsStandby; !stop_.Wait(Now() + delay); delay = kCheckInterval) {
    ASSIGN_OR_RETURN(const bool acquired, lock_.TryAcquire());
    if (!acquired) continue;
    yield_deadline_ = kNever;
    stepped_down_.Take();
    return true;
  }
  return false;
}

// The next owner may be this instance again. Returns once an owner serves, also if there are no resources.
void Instance::HandOverResources() {
  absl::StatusOr<kubelet::Endpoints> owner;
  Backoff backoff{kCheckInterval, 2s};
  while (!(owner = control::GetEndpoints(config_.control_socket())).ok() || !owner->complete)
    std::this_thread::sleep_for(backoff.Next());
  std::unique_lock lock(resources_mutex_);
  const auto managers = std::exchange(old_resources_, {});
  lock.unlock();
  for (const auto& manager : managers) manager->HandOver(*owner);
  if (!managers.empty()) log::Info("this instance has handed over its resources of the device plugin API");
}

void Instance::Stop() {
  stop_.Raise();
  if (dispatcher_.state() && lock_.HasStandby()) BeginYield();
  if (const Time deadline = yield_deadline_; deadline != kNever) stepped_down_.Wait(deadline);
  if (!resources_worker_.idle()) resources_worker_.Wait(resources_worker_.Trigger(), Now() + kHandOverTimeout);
  sockets_worker_.Wait(sockets_worker_.Trigger(), Now() + kRemoveSocketsTimeout);
}

void Instance::RemoveSockets() {
  if (kubelet::Plugin* dra = dra_) dra->Stop();
  const std::shared_lock owner_lock(owner_mutex_);
  if (owner_) owner_->RemoveSockets();
  const std::scoped_lock lock(resources_mutex_);
  for (const auto& manager : old_resources_) manager->Stop();
}

bool Instance::Live() {
  const kubelet::Plugin* dra = dra_;
  return WithOwner(std::mem_fn(&Owner::Live)).value_or(true) && (dra == nullptr || dra->healthy());
}

bool Instance::Ready() {
  const std::optional<bool> ready = WithOwner(std::mem_fn(&Owner::Ready));
  if (ready == true) was_ready_ = true;
  return ready.value_or(ready_without_state_);
}

bool Instance::ReportReady() {
  const bool ready = Ready();
  if (ready && was_ready_) reported_ready_ = true;
  return ready;
}

std::string Instance::Scrape() {
  if (std::optional<std::string> page = WithOwner(std::mem_fn(&Owner::Scrape))) return *std::move(page);
  metrics::Samples samples;
  metrics::AddActivity(parts_.activity, parts_.version, samples);
  return samples.Serialize();
}

}  // namespace intel_gpu
