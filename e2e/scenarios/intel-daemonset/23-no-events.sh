# shellcheck shell=bash
# Intel's role does not allow Events. A fault still withdraws a GPU, and a rebind brings it back.
use_machine igpu-a770
container=$(plugin_status .containerID)

wedge "$CARD"
expect_soon "the GPUs" "$IGPU=Healthy" published_health
start_pods big-arc-or-any app
expect_gpu app "$IGPU"

rebind_gpu "$CARD" i915
expect_soon "the GPUs" "$IGPU=Healthy $CARD=Healthy" published_health
expect "the Node's Events" "" node_events GPUUnhealthy
expect "the plugin's container and readiness" "$container true" plugin_status '"\(.containerID) \(.ready)"'
