# shellcheck shell=bash
# A critical verdict of xpumd withdraws a GPU and lapses when xpumd stops. A warning does not. Nothing restarts.
use_machine igpu-a770
require_built stand-in
container=$(plugin_status .containerID)

start_xpumd "$CARD" critical
expect_soon "the GPUs for new pods" "$IGPU" schedulable_gpus
stop_stand_ins
expect_soon "the GPUs for new pods" "$IGPU $CARD" schedulable_gpus

start_xpumd "$CARD" warning
start_pods big-arc-or-any app
expect_gpu app "$CARD"
stop_stand_ins

start_xpumd "$IGPU" critical
expect_soon "the GPUs for new pods" "$CARD" schedulable_gpus
stop_stand_ins
expect_soon "the GPUs for new pods" "$IGPU $CARD" schedulable_gpus
expect "the plugin's container and readiness" "$container true" plugin_status '"\(.containerID) \(.ready)"'
