#include "lib/config/flags.h"

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "lib/base/files.h"
#include "lib/config/rules.h"

namespace intel_gpu::config {
namespace {

using Setter = Flag::Setter;

Setter Text(std::string Config::*member) {
  return [=](const std::string& value, Config& config) {
    config.*member = value;
    return absl::OkStatus();
  };
}

// Others open these paths too, from another working folder, so they are made absolute.
Setter Path(std::string Config::*member) {
  return [=](const std::string& value, Config& config) {
    std::error_code error;
    std::string path = std::filesystem::absolute(value, error);
    if (value.empty() || error) return Invalid("a path");
    while (path.size() > 1 && path.back() == '/') path.pop_back();
    config.*member = path;
    return absl::OkStatus();
  };
}

template <typename Number>
Setter Ranged(Number Config::*member, Number low, Number high) {
  return [=](const std::string& value, Config& config) {
    Number& number = config.*member;
    bool parsed = false;
    if constexpr (std::is_integral_v<Number>) {
      parsed = absl::SimpleAtoi(value, &number);
    } else {
      parsed = absl::SimpleAtod(value, &number);
    }
    return parsed && number >= low && number <= high ? absl::OkStatus() : Invalid("a number from ", low, " to ", high);
  };
}

Setter Port(int Config::*member) {
  return [=](const std::string& value, Config& config) {
    const bool valid = Ranged(member, -1, 65535)(value, config).ok() && config.*member != 0;
    return valid ? absl::OkStatus() : Invalid("a port from 1 to 65535, or -1 for none");
  };
}

Setter Length(Duration Config::*member) {
  return [=](const std::string& value, Config& config) {
    absl::Duration length;
    if (!absl::ParseDuration(value, &length) || length < absl::ZeroDuration() || length > absl::Hours(24 * 365)) {
      return Invalid("a length of time up to a year, like 90s or 10m");
    }
    config.*member = absl::ToChronoNanoseconds(length);
    return absl::OkStatus();
  };
}

template <typename Value>
Setter OneOf(Value Config::*member, std::vector<std::pair<std::string, Value>> choices) {
  return [=](const std::string& value, Config& config) {
    std::vector<std::string> names;
    for (const auto& [name, choice] : choices) {
      names.push_back(name);
      if (name != value) continue;
      config.*member = choice;
      return absl::OkStatus();
    }
    return Invalid("one of ", absl::StrJoin(names, ", "));
  };
}

// With no member, the value is only checked.
Setter Bool(bool Config::*member) {
  return [=](const std::string& value, Config& config) {
    bool parsed = false;
    if (!absl::SimpleAtob(value, &parsed)) return Invalid("true or false");
    if (member != nullptr) config.*member = parsed;
    return absl::OkStatus();
  };
}

absl::Status SetSharing(const std::string& value, Config& config) {
  ASSIGN_OR_RETURN(config.policy.sharing, Sharing::Parse(value));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Rule>> ReadRules(const Config& config) {
  if (config.rules_file.empty() && config.rules.empty()) return std::vector<Rule>();
  if (config.rules_file.empty()) return Within("GPU_RULES (--gpu-rules)", ParseRules(config.rules));
  if (!config.rules.empty()) return Invalid("give GPU_RULES (--gpu-rules) or --gpu-rules-file, not both");
  ASSIGN_OR_RETURN(const std::string text, Within("--gpu-rules-file", ReadFile(config.rules_file, kMaxRulesBytes)));
  return Within(config.rules_file, ParseRules(text));
}

Flag WithoutEffect(std::string name, std::string letter, std::string variable, std::string type) {
  Flag flag{std::move(name), std::move(letter), std::move(variable), std::move(type), "", "Accepted; has no effect"};
  flag.set = flag.is_bool() ? Bool(nullptr) : [](const std::string&, Config&) { return absl::OkStatus(); };
  flag.has_effect = false;
  return flag;
}

}  // namespace

std::vector<Flag> Flags() {
  return {
      {"node-name", "", "NODE_NAME", "NAME", "", "This node's name; required to serve", Text(&Config::node_name)},
      {"sysfs-root", "", "SYSFS_ROOT", "PATH", "/sys", "Where the host's sysfs is", Path(&Config::sysfs_root)},
      {"devfs-root", "", "DEVFS_ROOT", "PATH", "/dev", "Where the host's /dev is", Path(&Config::devfs_root)},
      {"cdi-root", "", "CDI_ROOT", "PATH", "/var/run/cdi", "The folder for CDI specs", Path(&Config::cdi_root)},
      {"intel-cdi-root", "", "INTEL_CDI_ROOT", "PATH", "/etc/cdi", "Where Intel's driver left its CDI specs",
       Path(&Config::intel_cdi_root)},
      {"kubelet-root", "", "KUBELET_ROOT", "PATH", "/var/lib/kubelet", "The kubelet's folder, by its host path",
       Path(&Config::kubelet_root)},
      {"healthcheck-port", "", "HEALTHCHECK_PORT", "PORT", "51516", "The port for gRPC probes; -1 for none",
       Port(&Config::healthcheck_port)},
      {"stale-claim-timeout", "", "STALE_CLAIM_TIMEOUT", "TIME", "10m",
       "How long a claim that is no longer allocated may block its GPU", Length(&Config::stale_claim_timeout)},
      {"consumable-shares", "", "CONSUMABLE_SHARES", "MODE", "disabled",
       "How GPUs are shared: disabled, unlimited, memory or a number", SetSharing},
      {"gpu-rules", "", "GPU_RULES", "YAML", "", "Rules for each GPU", Text(&Config::rules)},
      {"gpu-rules-file", "", "GPU_RULES_FILE", "PATH", "", "A file with those rules", Path(&Config::rules_file)},
      {"bypath", "", "BYPATH", "single|all|none", "single", "Whose links containers get in /dev/dri/by-path",
       OneOf(&Config::by_path, {{"single", ByPath::kSingle}, {"all", ByPath::kAll}, {"none", ByPath::kNone}})},
      {"kubeconfig", "", "KUBECONFIG", "FILES", "", "Credentials outside a pod", Text(&Config::kubeconfig)},
      {"kube-api-qps", "", "KUBE_API_QPS", "NUMBER", "", "API requests a second; no limit unless given",
       Ranged(&Config::kube_api_qps, 0.0, 1e5)},
      {"kube-api-burst", "", "KUBE_API_BURST", "NUMBER", "", "API requests at once; no limit unless given",
       Ranged(&Config::kube_api_burst, 0, 100000)},
      {"v", "v", "V", "LEVEL", "0", "From 4, log each request and each look at a GPU",
       Ranged(&Config::verbosity, 0, 1000)},
      {"logging-format", "", "LOGGING_FORMAT", "text|json", "text", "The form of log lines",
       OneOf(&Config::log_format, {{"text", log::Format::kText}, {"json", log::Format::kJson}})},
      {"output", "", "", "text|json", "text", "The form of what list prints",
       OneOf(&Config::json_output, {{"text", false}, {"table", false}, {"json", true}})},
      WithoutEffect("health-monitoring", "m", "HEALTH_MONITORING", "BOOL"),
      WithoutEffect("health-monitoring-optional", "o", "HEALTH_MONITORING_OPTIONAL", "BOOL"),
      WithoutEffect("ignore-health-warning", "w", "IGNORE_HEALTH_WARNING", "BOOL"),
      WithoutEffect("xpumd-socket", "x", "XPUMD_SOCKET", "PATH"),
      WithoutEffect("manage-binding", "b", "MANAGE_BINDING", "BOOL"),
      WithoutEffect("vmodule", "", "VMODULE", "TEXT"),
      WithoutEffect("log-flush-frequency", "", "LOG_FLUSH_FREQUENCY", "TEXT"),
      WithoutEffect("feature-gates", "", "FEATURE_GATES", "TEXT"),
  };
}

absl::Status Complete(Config& config) {
  if (config.node_name.empty()) {
    if (config.command == Command::kServe) return Invalid("the node's name is missing: set NODE_NAME or --node-name");
  } else if (!IsDnsSubdomain(config.node_name)) {
    return Invalid("NODE_NAME (--node-name) is ", Quoted(config.node_name), ", which is no name of a Kubernetes node");
  }
  config.policy.node_name = config.node_name;
  ASSIGN_OR_RETURN(config.policy.rules, ReadRules(config));
  // One half of the limit brings the other, with Intel's default.
  if (config.kube_api_qps > 0 && config.kube_api_burst == 0) config.kube_api_burst = 10;
  if (config.kube_api_burst > 0 && config.kube_api_qps == 0) config.kube_api_qps = 5;
  if (config.kube_api_qps > 0 && config.kube_api_qps < 0.01) return Invalid("--kube-api-qps must be 0.01 or more");
  return absl::OkStatus();
}

}  // namespace intel_gpu::config
