// All that runs only while this instance owns the state. Once it is destroyed, the instance writes nothing more.
#pragma once

#include "cmd/kubelet-gpu-plugin/host.h"
#include "cmd/kubelet-gpu-plugin/housekeeper.h"
#include "lib/control/server.h"
#include "lib/deviceplugin/manager.h"
#include "lib/devices/hotplug.h"
#include "lib/kube/affected_pods.h"
#include "lib/kube/events.h"
#include "lib/kube/publisher.h"
#include "lib/kubelet/plugin.h"
#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/pod_watch.h"
#include "lib/metrics/collector.h"
#include "lib/xpumd/listener.h"

namespace intel_gpu {

// What the daemon gives its instance, and the instance each owner.
struct DaemonParts {
  const config::Config& config;
  Host& host;
  const std::string& version;
  Activity& activity;
  kube::Api* api;                                 // Null if nothing needs the API server.
  std::function<void(const absl::Status&)> fail;  // As for Housekeeper.
};

class Owner {
 public:
  // What lasts as long as the process.
  struct Parts : DaemonParts {
    checkpoint::Lock& lock;
    kubelet::Dispatcher& dispatcher;
    kubelet::Plugin* dra;  // Null without DRA.
    decltype(control::Server::Handlers::yield) yield;
  };

  // `socket_suffix` is for the device plugin's sockets.
  Owner(Parts parts, const std::string& socket_suffix);

  // Loads the state and serves until Stop. The caller holds the lock. `previous` is set if calls may be waiting in the
  // last owner.
  absl::Status Run(const std::optional<control::Yielded>& previous);

  // The rest is thread-safe.
  void Stop() { loop_.Stop(); }
  // For a process that is about to end.
  void RemoveSockets();
  bool Live();
  bool Ready() const;
  bool IsBusy() const { return node_.IsBusy(); }
  // Then a thread is stuck in the kernel, and this object cannot be destroyed.
  bool HasHungGpu() const;
  std::string Scrape() { return collector_.Scrape(); }
  // Null if that API is not served. Its streams have to outlast this object: see Endpoint::HandOver.
  std::shared_ptr<deviceplugin::Manager> device_plugin() const { return device_plugin_; }

 private:
  node::Node::Parts NodeParts();
  absl::Status Start(const std::optional<control::Yielded>& previous);
  void WatchHardware(absl::StatusOr<kernel::UeventMonitor> uevents);
  void InstallHook();
  void ServeControl();
  void FollowDevices();
  void Repair();
  control::PluginStatus GetStatus();
  control::PluginMetrics GetMetrics();
  std::optional<kubelet::Endpoints> GetEndpoints() const;
  absl::Status Reset(const PciAddress& address);

  // Each member's threads use only the members before it.
  const Parts parts_;
  const config::Config& config_ = parts_.config;
  const std::function<absl::StatusOr<PodUses>()> list_pod_uses_ =
      std::bind_front(kubelet::ListPodUses, config_.pod_resources_socket());
  const std::shared_ptr<State> state_ = std::make_shared<State>();
  Loop loop_;
  metrics::Collector collector_{
      {parts_.host.kernel, *state_, parts_.activity, list_pod_uses_, config_.metrics, parts_.version}};
  node::Node node_{NodeParts()};
  std::optional<kernel::UeventMonitor> uevents_;
  devices::Hotplug hotplug_{node_.devices(), *state_};
  std::optional<xpumd::Listener> xpumd_;
  kubelet::PodWatch pods_{node_, config_.pod_resources_socket()};
  std::optional<kube::EventReporter> node_events_;
  std::optional<kube::AffectedPods> affected_pods_;
  std::optional<kube::Publisher> publisher_;
  std::shared_ptr<deviceplugin::Manager> device_plugin_;
  const EventFd devices_changed_;
  const State::Subscription subscription_{*state_, devices_changed_};
  std::atomic<bool> serving_ = false;
  log::Deduplicator hook_log_;
  log::Deduplicator control_log_;
  control::Server control_{config_.control_socket(),
                           {.status = [this] { return GetStatus(); },
                            .metrics = [this] { return GetMetrics(); },
                            .set_cordoned = std::bind_front(&node::Node::SetCordoned, &node_),
                            .reset = std::bind_front(&Owner::Reset, this),
                            .yield = parts_.yield,
                            .endpoints = [this] { return GetEndpoints(); }}};
  Housekeeper housekeeper_{config_,
                           parts_.host.disk,
                           parts_.lock,
                           loop_,
                           {.repair = [this] { Repair(); }, .tick = [this] { node_.Tick(); }, .fail = parts_.fail}};
};

}  // namespace intel_gpu
