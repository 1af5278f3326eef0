#include "cmd/kubelet-gpu-plugin/owner.h"

#include <malloc.h>

#include "lib/dmem/hook.h"
#include "lib/kube/claims.h"
#include "lib/kubelet/admissions.h"

namespace intel_gpu {
namespace {

constexpr Duration kLoopTimeout = 3s;
constexpr Duration kXpumdTimeout = 500ms;
// For an Allocate that has waited in the previous owner to arrive here.
constexpr Duration kForwardTime = 200ms;

}  // namespace

Owner::Owner(Parts parts, const std::string& socket_suffix) : parts_(std::move(parts)) {
  if (parts_.api != nullptr) {
    node_events_.emplace(*parts_.api, config_.node_name, [this] { return state_->devices(); });
    affected_pods_.emplace(
        *parts_.api, config_.node_name,
        kube::AffectedPods::Sources{*state_, list_pod_uses_, config_.container_logs_root, config_.policy.auto_recover});
  }
  if (config_.policy.device_plugin.serves()) {
    device_plugin_ = std::make_shared<deviceplugin::Manager>(
        deviceplugin::Source{parts_.dispatcher, state_, parts_.host.specs.device_plugin, config_.policy.device_plugin,
                             config_.device_plugin_root, config_.pod_resources_socket(), socket_suffix});
  }
}

node::Node::Parts Owner::NodeParts() {
  const Host& host = parts_.host;
  const auto fetch = [this](const ClaimRef& ref, const CallContext& caller) -> absl::StatusOr<Claim> {
    if (parts_.dra == nullptr) return absl::NotFoundError("DRA is turned off");
    return kube::FetchClaim(*parts_.api, ref, config_.node_name, caller);
  };
  const auto warn = [this](const PodWarning& warning) {
    return parts_.api != nullptr ? kube::WarnPod(*parts_.api, config_.node_name, warning) : absl::OkStatus();
  };
  return {.kernel = host.kernel,
          .store = host.store,
          .specs = host.specs,
          .takeover = {config_.cdi_root, config_.intel_cdi_root, config_.plugin_directory(), host.runtime_host},
          .fetch = fetch,
          .policy = config_.policy,
          .stale_after = config_.stale_claim_timeout,
          .before_action = [this](const PciAddress& address) { collector_.ClosePerfEvents(address); },
          .pods = {config_.container_logs_root,
                   std::bind_front(kubelet::ListContainerClaims, config_.pod_resources_socket()), warn},
          .proc_root = config_.metrics.proc_root,
          .dmem_hook = config_.policy.enforce_memory
                           ? dmem::CheckHookCanRun(config_.host_mounts, config_.plugin_directory())
                           : absl::OkStatus(),
          .state = state_};
}

absl::Status Owner::Run(const std::optional<control::Yielded>& previous) {
  RETURN_IF_ERROR(Start(previous));
  loop_.Run();
  return absl::OkStatus();
}

absl::Status Owner::Start(const std::optional<control::Yielded>& previous) {
  InstallHook();
  // Before the first scan, so that no change falls between the two.
  absl::StatusOr<kernel::UeventMonitor> uevents = kernel::UeventMonitor::Create();
  if (config_.health_monitoring) {
    xpumd_.emplace(config_.xpumd_socket, config_.ignore_health_warning,
                   std::bind_front(&State::SetXpumdReports, state_.get()));
    xpumd_->AwaitFirstReport(Now() + kXpumdTimeout);  // Or a GPU that has failed would be healthy for a moment.
  }
  RETURN_IF_ERROR(node_.Start(previous ? pods_.TakeOver(previous->pod_uses) : pods_.AskFirst()));
  if (previous && device_plugin_) kubelet::Admissions::OfKubelet().Admit(kForwardTime, [] {});
  WatchHardware(std::move(uevents));
  if (affected_pods_) affected_pods_->Start();
  parts_.dispatcher.Open(node_);
  if (parts_.dra != nullptr) {
    RETURN_IF_ERROR(parts_.dra->Start());
    publisher_.emplace(*parts_.api, config_.node_name,
                       kube::Publisher::Source{*state_, [this](const Gates& gates) { node_.SetGates(gates); },
                                               config_.evict_unhealthy, config_.placement});
  }
  ServeControl();
  serving_ = true;
  loop_.Watch(devices_changed_.fd(), [this] {
    devices_changed_.Take();
    FollowDevices();
  });
  housekeeper_.Start();
  return absl::OkStatus();
}

void Owner::WatchHardware(absl::StatusOr<kernel::UeventMonitor> uevents) {
  if (uevents.ok()) {
    uevents_ = *std::move(uevents);
    for (const int fd : uevents_->fds()) {
      loop_.Watch(fd, [this] {
        const kernel::UeventMonitor::Batch batch = uevents_->Receive();
        for (const kernel::Uevent& event : batch.events) hotplug_.Notice(event);
        if (batch.lost) hotplug_.NoticeLoss();
      });
    }
  } else {
    log::Warning(uevents.status().message(), "; changes of the GPUs will be noticed only after minutes");
  }
}

// Without it, containers on enforced GPUs do not start. Pods must still be able to end, so the plugin goes on.
void Owner::InstallHook() {
  if (!config_.policy.enforce_memory) return;
  const std::string program = DirectoryOf(ReadLink("/proc/self/exe").value_or("")) + "/" + dmem::kHookProgram;
  hook_log_.Report(Annotate("the hook of --enforce-memory cannot be installed",
                            dmem::InstallHook(parts_.host.disk, program, config_.plugin_directory())));
}

// A failure is not fatal, since no pod needs this socket.
void Owner::ServeControl() { control_log_.Report(Annotate("the commands cannot reach the plugin", control_.Listen())); }

void Owner::FollowDevices() {
  pods_.Trigger();
  collector_.NoticeDevices();
  if (node_events_) node_events_->Trigger();
  if (affected_pods_) affected_pods_->Trigger();
  if (device_plugin_) device_plugin_->Repair();
}

// Puts back the claims' files and the sockets, if someone has removed them.
void Owner::Repair() {
  if (parts_.dra != nullptr && parts_.dra->HasRival())
    return parts_.fail(absl::AbortedError("another driver has begun to serve this node; exiting to wait for its end"));
  node_.Repair();
  if (!Exists(dmem::HookPath(config_.plugin_directory()))) InstallHook();
  collector_.CloseIdlePerfEvents();
  if (parts_.dra != nullptr) parts_.dra->Repair();
  ServeControl();
  FollowDevices();
  malloc_trim(0);  // Gives back what a burst of calls has left free in the middle of the heap.
}

void Owner::RemoveSockets() {
  if (device_plugin_) device_plugin_->Stop();
  control_.Stop();
}

// Neither a GPU nor the API server counts here: a restart would not fix them.
bool Owner::Live() {
  state_->Read([](const Snapshot&) {});
  return !serving_ || loop_.Answers(Now() + kLoopTimeout);
}

// A rollout stops at a node whose sysfs has become read-only while VFIO is in use.
bool Owner::Ready() const {
  const bool needs_writable_sysfs = state_->Read([](const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.devices,
                               [](const auto& entry) { return entry.second.binding.needs_writable_sysfs; });
  });
  return serving_ && !needs_writable_sysfs &&
         (parts_.dra == nullptr || (parts_.dra->registered() && publisher_->published())) &&
         (!device_plugin_ || device_plugin_->ready());
}

bool Owner::HasHungGpu() const {
  return std::ranges::any_of(state_->devices(),
                             [](const auto& entry) { return entry.second.Has(Fault::Kind::kNotResponding); });
}

control::PluginStatus Owner::GetStatus() {
  control::PluginStatus status{parts_.dra != nullptr && parts_.dra->registered(), node_.claims().IsCdiIgnored()};
  for (const auto& [address, device] : state_->devices()) {
    for (const Fault& fault : device.faults) status.faults.emplace(device.gpu.name(), fault);
    if (device.recovery.in_progress) status.recoveries[device.gpu.name()] = device.recovery.in_progress->ToString();
  }
  if (auto uses = list_pod_uses_(); uses.ok()) status.pod_uses = *std::move(uses);
  return status;
}

control::PluginMetrics Owner::GetMetrics() {
  return {collector_.Collect().Values(), config_.metrics.engines, config_.metrics.pod_usage};
}

std::optional<kubelet::Endpoints> Owner::GetEndpoints() const {
  if (!parts_.dispatcher.state()) return std::nullopt;  // Or this instance would forward calls to itself.
  kubelet::Endpoints endpoints = device_plugin_ ? device_plugin_->endpoints() : kubelet::Endpoints{.complete = true};
  if (parts_.dra != nullptr) endpoints.dra = parts_.dra->socket_name();
  return endpoints;
}

absl::Status Owner::Reset(const PciAddress& address) {
  if (config_.policy.device_plugin.enabled)
    RETURN_IF_ERROR(Annotate("cannot learn which pods have it", pods_.Refresh()));
  return node_.devices().Reset(address);
}

}  // namespace intel_gpu
