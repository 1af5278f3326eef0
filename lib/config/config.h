// All that the user has chosen, as one checked value. The defaults are in flags.cc.
#pragma once

#include <string>
#include <vector>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/model/policy.h"

namespace intel_gpu::config {

enum class Command { kServe, kList, kDoctor, kTop, kCordon, kUncordon, kReset, kProbe, kHelp, kVersion };

struct Metrics {
  int port = 0;  // -1 turns them off.
  bool engines = false;
  bool pod_usage = false;
  std::string proc_root;
  std::string pod_logs_root;
};

struct ClaimName {
  std::string ns;
  std::string name;
};

struct Config {
  Command command = Command::kServe;
  std::string help;  // Set for kHelp.
  bool json_output = false;
  bool in_pod = false;
  std::string gpu;                 // For cordon, uncordon and reset, as it was typed.
  std::optional<ClaimName> claim;  // For doctor.
  bool restore_limits = false;     // For probe.
  int columns = 0;                 // For top. 0 is the terminal's width.

  std::string node_name;
  std::string container_logs_root;
  std::string sysfs_root;
  std::string devfs_root;
  std::string host_mounts;
  std::string cdi_root;
  std::string intel_cdi_root;
  std::string kubelet_root;
  int healthcheck_port = 0;  // -1 turns the service off.
  Duration stale_claim_timeout{};
  Duration handover_timeout{};
  bool ready_while_waiting = false;

  std::string device_plugin_root;
  Policy policy;
  std::string rules;  // These two are read into the policy.
  std::string rules_file;
  Sharing replicas;  // So is this.
  Placement placement = Placement::kSpread;
  bool render_d128 = false;
  ByPath by_path = ByPath::kContainer;

  bool evict_unhealthy = false;
  bool health_monitoring = false;
  bool ignore_health_warning = true;
  std::string xpumd_socket;
  std::string runtime_socket;  // Empty means containerd's usual places.

  Metrics metrics;

  std::string kubeconfig;
  double kube_api_qps = 0;  // 0 is no limit.
  int kube_api_burst = 0;

  int verbosity = 0;
  log::Format log_format = log::Format::kText;

  // For the log: what was accepted and has no effect.
  std::vector<std::string> notices;

  bool needs_api_server() const { return policy.dra || policy.auto_recover; }
  std::string plugin_directory() const { return absl::StrCat(kubelet_root, "/plugins/", kDriverName); }
  std::string registry_directory() const { return kubelet_root + "/plugins_registry"; }
  std::string control_socket() const { return plugin_directory() + "/ctl.sock"; }
  std::string pod_resources_socket() const { return kubelet_root + "/pod-resources/kubelet.sock"; }
};

}  // namespace intel_gpu::config
