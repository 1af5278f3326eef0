#include "lib/config/flags.h"

#include <map>

#include "absl/strings/str_split.h"
#include "lib/base/files.h"
#include "lib/config/rules.h"

namespace intel_gpu::config {
namespace {

absl::StatusOr<std::vector<Rule>> ReadRules(const Config& config) {
  if (config.rules_file.empty() && config.rules.empty()) return std::vector<Rule>();
  if (config.rules_file.empty()) return Annotate("GPU_RULES (--gpu-rules)", ParseRules(config.rules));
  if (!config.rules.empty()) return Invalid("give GPU_RULES (--gpu-rules) or --gpu-rules-file, not both");
  ASSIGN_OR_RETURN(const std::string text, Annotate("--gpu-rules-file", ReadFile(config.rules_file, kMaxRulesBytes)));
  return Annotate(config.rules_file, ParseRules(text));
}

absl::Status CheckApis(const Policy& policy) {
  if (!policy.dra && !policy.device_plugin.serves())
    return Invalid("--dra=false leaves nothing to serve: add --device-plugin");
  for (size_t i = 0; i < policy.rules.size(); ++i) {
    const std::optional<Api> api = policy.rules[i].api;
    if (api == Api::kDra && !policy.dra) return Invalid("rule ", i + 1, ": api is dra, but --dra is off");
    if (api == Api::kDevicePlugin && !policy.device_plugin.enabled) {
      return Invalid("rule ", i + 1, ": api is devicePlugin, but --device-plugin is off");
    }
  }
  return absl::OkStatus();
}

Setter NameOfClaim(std::optional<ClaimName>& claim) {
  return [&claim](const std::string& value) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(value, absl::MaxSplits('/', 1));
    if (!IsDnsLabel(parts.first) || !IsDnsSubdomain(parts.second)) return Invalid("a ResourceClaim's NAMESPACE/NAME");
    claim = {parts.first, parts.second};
    return absl::OkStatus();
  };
}

Flag WithoutEffect(std::string name, std::string letter, std::string variable, std::string type) {
  Flag flag{std::move(name), std::move(letter), std::move(variable), std::move(type), "", "Accepted; has no effect"};
  flag.set = [is_bool = flag.is_bool()](const std::string& value) {
    bool ignored = false;
    return is_bool ? Bool(ignored)(value) : absl::OkStatus();
  };
  flag.has_effect = false;
  return flag;
}

}  // namespace

std::vector<Flag> Flags(Config& config) {
  DevicePluginPolicy& plugin = config.policy.device_plugin;
  return {
      {"node-name", "", "NODE_NAME", "NAME", "", "This node's name; required with DRA", Text(config.node_name)},
      {"sysfs-root", "", "SYSFS_ROOT", "PATH", "/sys", "Where the host's sysfs is", Path(config.sysfs_root)},
      {"devfs-root", "", "DEVFS_ROOT", "PATH", "/dev", "Where the host's /dev is", Path(config.devfs_root)},
      {"cdi-root", "", "CDI_ROOT", "PATH", "/var/run/cdi", "The directory for CDI specs", Path(config.cdi_root)},
      {"intel-cdi-root", "", "INTEL_CDI_ROOT", "PATH", "/etc/cdi", "Where Intel's driver left its CDI specs",
       Path(config.intel_cdi_root)},
      {"kubelet-root", "", "KUBELET_ROOT", "PATH", "/var/lib/kubelet", "The kubelet's directory, by its host path",
       Path(config.kubelet_root)},
      {"healthcheck-port", "", "HEALTHCHECK_PORT", "PORT", "51516", "The port for gRPC probes; -1 for none",
       Port(config.healthcheck_port)},
      {"stale-claim-timeout", "", "STALE_CLAIM_TIMEOUT", "TIME", "10m",
       "How long a claim that is no longer allocated may block its GPU", TimeSpan(config.stale_claim_timeout)},
      {"handover-timeout", "", "HANDOVER_TIMEOUT", "TIME", "30s",
       "How long the old plugin may wait to yield, and the new one then has to become ready",
       TimeSpan(config.handover_timeout)},
      {"ready-while-waiting", "", "READY_WHILE_WAITING", "BOOL", "false",
       "Be ready while waiting for a plugin that cannot yield, so that a DaemonSet with maxSurge removes it",
       Bool(config.ready_while_waiting)},
      {"consumable-shares", "", "CONSUMABLE_SHARES", "MODE", "disabled",
       "How GPUs are shared: disabled, unlimited, memory or a number", Shares(config.policy.sharing, Sharing::Parse)},
      {"replicas", "", "REPLICAS", "NUMBER", "1", "Claims for each GPU, with no feature gate",
       Shares(config.replicas, Sharing::ParseReplicas)},
      {"placement", "", "PLACEMENT", "spread|pack", "spread",
       "Whether a claim gets the least or the most used shared GPU",
       OneOf(config.placement, {{"spread", Placement::kSpread}, {"pack", Placement::kPack}})},
      {"render-d128", "", "RENDER_D128", "BOOL", "false",
       "Add /dev/dri/renderD128 as a second name for a container's only GPU", Bool(config.render_d128)},
      {"enforce-memory", "", "ENFORCE_MEMORY", "BOOL", "false",
       "Have the kernel keep each container to the GPU memory of its claims", Bool(config.policy.enforce_memory)},
      {"host-mounts", "", "HOST_MOUNTS", "PATH", "/proc/1/mounts",
       "The host's list of mounts, to tell whether the hook of --enforce-memory can run", Path(config.host_mounts)},
      {"restore-limits", "", "RESTORE_LIMITS", "BOOL", "false",
       "For probe: undo powerLimit and maxFrequency, and remount sysfs writable if there are any",
       Bool(config.restore_limits)},
      {"gpu-rules", "", "GPU_RULES", "YAML", "", "Rules for each GPU", Text(config.rules)},
      {"gpu-rules-file", "", "GPU_RULES_FILE", "PATH", "", "A file with those rules", Path(config.rules_file)},
      {"manage-binding", "b", "MANAGE_BINDING", "BOOL", "",
       "Let claims move any GPU to VFIO; false forbids all writes to sysfs; unset leaves it to the rules",
       Bool(config.policy.manage_binding)},
      {"bypath", "", "BYPATH", "container|single|all|none", "container",
       "Which GPUs' links containers get in /dev/dri/by-path",
       OneOf(config.by_path, {{"container", ByPath::kContainer},
                              {"single", ByPath::kSingle},
                              {"all", ByPath::kAll},
                              {"none", ByPath::kNone}})},
      {"dra", "", "DRA_ENABLED", "BOOL", "true", "Serve DRA; without it only --auto-recover needs an API server",
       Bool(config.policy.dra)},
      {"device-plugin", "", "DEVICE_PLUGIN", "BOOL", "false", "Serve gpu.intel.com/i915 and gpu.intel.com/xe",
       Bool(plugin.enabled)},
      {"shared-dev-num", "", "SHARED_DEV_NUM", "NUMBER", "1", "Containers for each GPU of the device plugin",
       Ranged(plugin.shared_dev_num, 1, kMaxSharedDevNum)},
      {"allocation-policy", "", "ALLOCATION_POLICY", "none|balanced|packed", "none",
       "Which GPU the device plugin prefers",
       OneOf(plugin.allocation, {{"none", AllocationPolicy::kNone},
                                 {"balanced", AllocationPolicy::kBalanced},
                                 {"packed", AllocationPolicy::kPacked}})},
      {"enable-monitoring", "", "ENABLE_MONITORING", "BOOL", "false", "Serve a resource that gives every GPU",
       Bool(plugin.monitoring)},
      {"monitoring-mode", "", "MONITORING_MODE", "single|split", "single", "One such resource, or one for each driver",
       OneOf(plugin.split_monitoring, {{"single", false}, {"split", true}})},
      {"allow-ids", "", "ALLOW_IDS", "IDS", "", "The only PCI ids for the device plugin", PciIds(plugin.allowed)},
      {"deny-ids", "", "DENY_IDS", "IDS", "", "PCI ids to keep from the device plugin", PciIds(plugin.denied)},
      {"device-plugin-root", "", "DEVICE_PLUGIN_ROOT", "PATH", "/var/lib/kubelet/device-plugins",
       "The kubelet's directory for device plugins", Path(config.device_plugin_root)},
      {"kubeconfig", "", "KUBECONFIG", "FILES", "", "Credentials outside a pod", Text(config.kubeconfig)},
      {"kube-api-qps", "", "KUBE_API_QPS", "NUMBER", "", "API requests a second; no limit unless given",
       Ranged(config.kube_api_qps, 0.0, 1e5)},
      {"kube-api-burst", "", "KUBE_API_BURST", "NUMBER", "", "API requests at once; no limit unless given",
       Ranged(config.kube_api_burst, 0, 100000)},
      {"v", "v", "V", "LEVEL", "0", "From 4, log each request and each scan", Ranged(config.verbosity, 0, 1000)},
      {"logging-format", "", "LOGGING_FORMAT", "text|json", "text", "The form of log lines",
       OneOf(config.log_format, {{"text", log::Format::kText}, {"json", log::Format::kJson}})},
      {"output", "", "", "text|json", "text", "The form of what list and doctor print",
       OneOf(config.json_output, {{"text", false}, {"json", true}})},
      {"claim", "", "", "NAMESPACE/NAME", "", "Have doctor say why this claim gets no GPU here",
       NameOfClaim(config.claim)},
      {"columns", "", "", "NUMBER", "", "The width of what top prints", Ranged(config.columns, 0, 10000)},
      {"runtime-socket", "", "RUNTIME_SOCKET", "PATH", "", "The container runtime's socket, for doctor",
       Path(config.runtime_socket)},
      {"auto-recover", "", "AUTO_RECOVER", "BOOL", "false", "Delete the pods of a wedged GPU, and rebind it",
       Bool(config.policy.auto_recover)},
      {"evict-unhealthy", "", "EVICT_UNHEALTHY", "BOOL", "false", "Evict the pods of an unhealthy GPU",
       Bool(config.evict_unhealthy)},
      {"health-monitoring", "m", "HEALTH_MONITORING", "BOOL", "false", "Also listen to xpumd",
       Bool(config.health_monitoring)},
      {"ignore-health-warning", "w", "IGNORE_HEALTH_WARNING", "BOOL", "true", "A warning from xpumd is not a fault",
       Bool(config.ignore_health_warning)},
      {"xpumd-socket", "x", "XPUMD_SOCKET", "PATH", "/run/xpumd/intelxpuinfo.sock", "Where xpumd listens",
       Path(config.xpumd_socket)},
      {"metrics-port", "", "METRICS_PORT", "PORT", "-1", "The port for /metrics; -1 for none",
       Port(config.metrics.port)},
      {"metrics-engines", "", "METRICS_ENGINES", "BOOL", "false", "Add engine use and iGPU power; needs CAP_PERFMON",
       Bool(config.metrics.engines)},
      {"metrics-pod-usage", "", "METRICS_POD_USAGE", "BOOL", "false",
       "Add per-pod usage; needs the host's PIDs and CAP_SYS_PTRACE", Bool(config.metrics.pod_usage)},
      {"proc-root", "", "PROC_ROOT", "PATH", "/proc", "Where the host's processes are", Path(config.metrics.proc_root)},
      {"pod-logs-root", "", "POD_LOGS_ROOT", "PATH", "/var/log/pods",
       "The kubelet's log directory, which gives pods' names", Path(config.metrics.pod_logs_root)},
      {"container-logs-root", "", "CONTAINER_LOGS_ROOT", "PATH", "/var/log/containers",
       "The kubelet's links to logs, which tell that a container has started", Path(config.container_logs_root)},
      WithoutEffect("health-monitoring-optional", "o", "HEALTH_MONITORING_OPTIONAL", "BOOL"),

      WithoutEffect("vmodule", "", "VMODULE", "TEXT"),
      WithoutEffect("log-flush-frequency", "", "LOG_FLUSH_FREQUENCY", "TEXT"),
      WithoutEffect("feature-gates", "", "FEATURE_GATES", "TEXT"),
  };
}

absl::Status RefuseDevicePluginFlag(const std::string& flag) {
  constexpr char kHot[] = "A hot GPU throttles itself and stays healthy. Use the alert IntelGPUHot, and cordon";
  const std::map<std::string, const char*> replacements = {
      {"--xpumd-endpoint", "Use --health-monitoring and --xpumd-socket"},
      {"--xpumd-unhealthy-severity", "Use --ignore-health-warning=false to make a warning a fault"},
      {"--health-management", "Remove it: health is always checked"},
      {"--temp-limit", kHot},
      {"--gpu-temp-limit", kHot},
      {"--memory-temp-limit", kHot},
      {"--wsl", "WSL is not supported"},
      {"--prefix", "For the prefix P, use --sysfs-root P/sys and --devfs-root P/dev"}};
  if (!replacements.contains(flag)) return absl::OkStatus();
  return Invalid(flag, " is a flag of Intel's device plugin that this one lacks. ", replacements.at(flag));
}

absl::Status Complete(Config& config) {
  if (config.node_name.empty()) {
    if (config.command == Command::kServe && config.needs_api_server())
      return Invalid("the node's name is missing: set NODE_NAME or --node-name");
  } else if (!IsDnsSubdomain(config.node_name)) {
    return Invalid("NODE_NAME (--node-name) is ", Quoted(config.node_name),
                   ", which is not the name of a Kubernetes node");
  }
  if (config.claim && config.command != Command::kDoctor) return Invalid("--claim is only for the command doctor");
  if (config.policy.auto_recover && !config.policy.may_write())
    return Invalid("--auto-recover rebinds GPUs, which --manage-binding=false forbids. Remove one of them");
  config.policy.node_name = config.node_name;
  if (config.replicas.shared() && config.policy.sharing.shared())
    return Invalid("give REPLICAS (--replicas) or CONSUMABLE_SHARES (--consumable-shares), not both");
  if (config.replicas.shared()) config.policy.sharing = config.replicas;
  ASSIGN_OR_RETURN(config.policy.rules, ReadRules(config));
  RETURN_IF_ERROR(CheckApis(config.policy));
  // One half of the limit brings the other, with Intel's default.
  if (config.kube_api_qps > 0 && config.kube_api_burst == 0) config.kube_api_burst = 10;
  if (config.kube_api_burst > 0 && config.kube_api_qps == 0) config.kube_api_qps = 5;
  if (config.kube_api_qps > 0 && config.kube_api_qps < 0.01) return Invalid("--kube-api-qps must be 0.01 or more");
  return absl::OkStatus();
}

}  // namespace intel_gpu::config
