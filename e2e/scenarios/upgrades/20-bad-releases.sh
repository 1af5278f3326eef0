# shellcheck shell=bash
# A release that crashes, hangs or has bad rules leaves the old plugin serving, and the rollout stops at its node.
good=$(release_revision)
old=$(plugin_pod .metadata.name)
watch_slices
start_churn claim

new_plugin_has_exited() { [[ $(plugin_status '.restartCount > 0 or .state.terminated != null') == true ]]; }

# With maxSurge 1, the controller goes to no other node while this one has a new pod that is not ready.
expect_stopped_rollout() {
  await_starts 2
  expect "the old pod, and the readiness of both" "$old true false" \
    plugin_pods '"\(.[0].metadata.name) \(map(.status.containerStatuses[0].ready) | join(" "))"'
  expect "the surge" 1 daemonset .spec.updateStrategy.rollingUpdate.maxSurge
  helm rollback intel-gpu "$good" --namespace kube-system >/dev/null
  expect_soon "the plugin's pods" "$old" api_query /api/v1/namespaces/kube-system/pods '.items[].metadata.name'
}

install_rules churn --set 'kubeletPlugin.extraArgs={--gpu-rules=[no rules]}'
wait_for "the bad rules to be refused" new_plugin_has_exited
expect_stopped_rollout

install_rules churn --set 'kubeletPlugin.extraArgs={--node-name=no-such-node}'
wait_for "the check of the settings" plugin_logged "the running plugin stays"
expect_stopped_rollout

# This one takes the node, and then cannot register the device plugin's resource.
install_rules churn --set 'kubeletPlugin.extraArgs={--device-plugin-root=/nowhere,--handover-timeout=3s}'
wait_for "the new plugin to give up" new_plugin_has_exited
expect_stopped_rollout
plugin_logged "this one serves again" || fail "the old plugin has not taken the node back: $(plugin_log)"

# This one hangs while it loads the state, in the read of a pipe that has a silent writer.
hung=$PLUGIN_DIR/hung-sysfs
mkdir -p "$hung/bus/pci/devices/$CARD"
mkfifo "$hung/bus/pci/devices/$CARD/vendor"
exec {writer}<>"$hung/bus/pci/devices/$CARD/vendor"
install_rules churn --set "kubeletPlugin.extraArgs={--sysfs-root=$hung,--handover-timeout=2s}"
wait_for "the new plugin to give up" new_plugin_has_exited
expect_stopped_rollout
exec {writer}>&-
rm -r "$hung"

stop_churn
expect_same_slice
time_pod last limit >/dev/null
