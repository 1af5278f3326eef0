# shellcheck shell=bash
# Intel's role does not allow Events. A fault still withdraws a GPU, and a rebind brings it back.
use_machine igpu-a770
container=$(plugin_status .containerID)

wedge "$CARD"
expect_soon "the GPUs for new pods" "$IGPU" schedulable_gpus
start_pods big-arc-or-any app
expect_gpu app "$IGPU"

rebind_gpu "$CARD" i915
expect_soon "the GPUs for new pods" "$IGPU $CARD" schedulable_gpus
expect "the Node's Events" "" node_events GPUUnhealthy
expect "the plugin's container and readiness" "$container true" plugin_status '"\(.containerID) \(.ready)"'
