// The checks of whether the kubelet reaches the plugin: kubelet-root and registration.

#include <unistd.h>

#include <cerrno>

#include "lib/deviceplugin/resources.h"
#include "lib/deviceplugin/sockets.h"
#include "lib/kubelet/plugin.h"
#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"
#include "lib/report/checks.h"

namespace intel_gpu::report {
namespace {

constexpr char kBeRoot[] = "Run doctor as root, or in the plugin's pod";
constexpr char kStartPlugin[] =
    "Check that the plugin runs on this node with the same --kubelet-root, and read its log";

// Directories prove nothing, since the plugin makes those that it misses. Only a kubelet serves pod resources.
void CheckRoot(const config::Config& config, const NodeView& view, const Recorder& record) {
  const absl::Status kubelet = Reach(config.pod_resources_socket());
  if (kubelet.ok()) {
    record.Ok(config.kubelet_root, "a kubelet runs in this directory");
  } else if (absl::IsPermissionDenied(kubelet)) {
    record.NotChecked(config.kubelet_root, kubelet.message(), kBeRoot);
  } else {
    record.Problem(config.kubelet_root, absl::StrCat("no kubelet runs in this directory: ", kubelet.message()),
                   "Start the kubelet, or set --kubelet-root to its --root-dir. That is /var/lib/k0s/kubelet on k0s, "
                   "and /var/snap/microk8s/common/var/lib/kubelet on MicroK8s");
  }
  if (!view.records().ok()) {
    record.NotChecked(config.plugin_directory(),
                      absl::StrCat("the claims that hold GPUs are unknown: ", view.records().message()), kBeRoot);
  }
}

// For the sockets of all instances. The error is that of the last.
absl::Status ReachAny(const std::vector<std::string>& sockets) {
  return std::ranges::any_of(sockets, kubelet::IsListening) ? absl::OkStatus() : Reach(sockets.back());
}

void CheckDra(const config::Config& config, const NodeView& view, const Recorder& record) {
  std::vector<std::string> sockets = kubelet::SocketsIn(config.plugin_directory(), "dra");
  if (sockets.empty()) sockets = {absl::StrCat(config.plugin_directory(), "/", kubelet::Plugin::SocketName())};
  const absl::Status plugin = ReachAny(sockets);
  if (absl::IsPermissionDenied(plugin)) return record.NotChecked(kDriverName, plugin.message(), kBeRoot);
  if (!plugin.ok()) {
    return record.Problem(kDriverName, absl::StrCat("the plugin is not running: ", plugin.message()), kStartPlugin);
  }
  if (!view.plugin().ok()) {
    return record.NotChecked(kDriverName,
                             absl::StrCat("the plugin did not respond: ", view.plugin().status().message()),
                             "See whether it is another driver or an older release, and read its log");
  }
  if (view.plugin()->registered) return record.Ok(kDriverName, "the kubelet has registered the plugin");
  record.Problem(
      kDriverName, "the plugin runs, but the kubelet has not registered it",
      "Check that the kubelet watches " + config.registry_directory() + ", and read both logs for a refusal");
}

bool HasHealthyDevice(const NodeView& view, const std::vector<deviceplugin::PluginDevice>& plugin_devices) {
  const Devices devices = view.snapshot().devices;
  return std::ranges::any_of(plugin_devices, [&](const deviceplugin::PluginDevice& plugin_device) {
    const Device* device = Find(devices, plugin_device.gpus.front());
    return plugin_device.monitoring || (device != nullptr && device->faults.empty());
  });
}

void CheckDevicePlugin(const config::Config& config, const NodeView& view, const Recorder& record) {
  const auto served = kubelet::ListServedResources(config.pod_resources_socket());
  for (const auto& [resource, plugin_devices] :
       deviceplugin::ResourcesOf(view.snapshot().devices, config.policy.device_plugin)) {
    const std::string name = absl::StrCat(kDriverName, "/", resource);
    const absl::Status ours = ReachAny(deviceplugin::SocketsOf(config.device_plugin_root, resource));
    if (absl::IsPermissionDenied(ours)) {
      record.NotChecked(name, ours.message(), kBeRoot);
    } else if (!served.ok()) {
      record.NotChecked(name, absl::StrCat("the kubelet did not respond: ", served.status().message()),
                        "See the check kubelet-root");
    } else if (served->contains(name) && ours.ok()) {
      record.Ok(name, "the kubelet has this resource");
    } else if (served->contains(name)) {
      record.Problem(name, "another device plugin serves this resource", "Remove that plugin, and ours takes over");
    } else if (ours.ok() && !HasHealthyDevice(view, plugin_devices)) {
      record.NotChecked(name, "the kubelet lists only healthy devices, and there is none", "See the check faults");
    } else {
      record.Problem(name, "the kubelet has not registered this resource", kStartPlugin);
    }
  }
  if (record.empty()) record.NotChecked("the device plugin", "it has no GPU to register", "See the check gpus");
}

}  // namespace

absl::Status Reach(const std::string& socket) {
  if (kubelet::IsListening(socket)) return absl::OkStatus();
  if (access(socket.c_str(), W_OK) != 0 && errno == EACCES)
    return absl::PermissionDeniedError("this user may not open " + socket);
  return absl::UnavailableError((Exists(socket) ? "nothing listens on " : "there is no socket ") + socket);
}

void CheckKubelet(const config::Config& config, const NodeView& view, Findings& findings) {
  CheckRoot(config, view, {findings, Check::kKubeletRoot});
  if (config.policy.dra) CheckDra(config, view, {findings, Check::kRegistration});
  if (config.policy.device_plugin.serves()) CheckDevicePlugin(config, view, {findings, Check::kRegistration});
}

}  // namespace intel_gpu::report
