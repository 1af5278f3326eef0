# shellcheck shell=bash
# A toleration that an upgrade adds brings the plugin to a tainted node, once the node matches the selector too.
use_machine igpu-b580

kubectl taint node "$NODE_NAME" dedicated=transcode:NoSchedule >/dev/null
kubectl delete pod --namespace kube-system --selector "$PLUGIN_LABEL" >/dev/null
expect_no_plugin

install_chart --reset-values --values "$VALUES/tainted-node.yaml"
expect_no_plugin
kubectl label node "$NODE_NAME" hardware.example.com/intel-gpu=true >/dev/null
wait_for_rollout 1 1

kubectl taint node "$NODE_NAME" dedicated- >/dev/null
kubectl label node "$NODE_NAME" hardware.example.com/intel-gpu- >/dev/null
expect_no_plugin
