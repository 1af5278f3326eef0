# shellcheck shell=bash
# Shares on a cluster without their gate: the GPUs stay exclusive, the log says why once, and the slice is not rewritten.
# This scenario is the last, since it leaves its values.
use_machine igpu-a770
version=$(slices '.[].metadata.resourceVersion')

use_values --set kubeletPlugin.consumableShares=3
expect "the published GPUs" "$IGPU=exclusive $CARD=exclusive" published_sharing
start_pods whole-gpu first second
create_pods whole-gpu third
expect_no_gpu_for third

expect_idle_plugin
expect "the slice's version" "$version" slices '.[].metadata.resourceVersion'
expect "the lines that name the gate" 1 grep -c DRAConsumableCapacity < <(plugin_log)
