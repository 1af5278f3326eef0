# shellcheck shell=bash
# A starting kubelet deletes the slice. It is back within seconds, a running pod is untouched, and a new one starts.
use_machine igpu-a770
start_pods whole-gpu old
started=$(start_time_of old)
uid=$(slices '.[].metadata.uid')
devices=$(slices '[.[].spec.devices]')
restarts=$(plugin_status .restartCount)

real_node restart kubelet
expect_soon "the deletion of the slice" false slices "any(.metadata.uid == \"$uid\")"
PATIENCE=5 expect_soon "the devices" "$devices" slices '[.[].spec.devices]'

start_pods whole-gpu new
expect_own_nodes new
expect_untouched old "$started"
expect "the plugin's restarts" "$restarts" plugin_status .restartCount
