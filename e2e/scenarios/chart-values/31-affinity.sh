# shellcheck shell=bash
# An affinity on the instance type keeps the plugin off other nodes.
use_machine igpu-b580
label=node.kubernetes.io/instance-type

kubectl label node "$NODE_NAME" "$label=cpu.large" >/dev/null
install_chart --reset-values --values - <<YAML
kubeletPlugin:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: $label, operator: In, values: [gpu.large]}]}]
YAML
expect_no_plugin

kubectl label node "$NODE_NAME" --overwrite "$label=gpu.large" >/dev/null
expect_soon "the node of the plugin's pod" "$NODE_NAME" plugin_pod .spec.nodeName
kubectl label node "$NODE_NAME" "$label-" >/dev/null
