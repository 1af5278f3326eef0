# shellcheck shell=bash
# A container does not restart while its GPU is away, nor from an old spec while the plugin is down. A GPU that has taken
# over the minors of a running container goes to no pod until that has ended. A monitor starts all the same.
use_machine igpu-a770
# The card needs the lowest free minors, for the next GPU to get the same.
rebind_gpu "$CARD" i915
replace_plugin
start_pods big-arc-or-any app
start_pods admin-all monitor
expect_gpu app "$CARD"
other=0000:07:00.0
old_nodes=$(drm_nodes "$CARD")

unplug "$CARD"
plug "$other" 0xe20b xe
expect "the new card's nodes" "$old_nodes" drm_nodes "$other"
wait_for "the plugin's finding" plugin_logged "$other" "can open it"
expect_soon "the GPUs" "$IGPU=Healthy" published_health
restart_container monitor
expect "the monitor's nodes" "$(drm_nodes "$IGPU")" nodes_in monitor

kill -KILL "$(pid_of_pod app)"
expect_no_container app "GPU $CARD is unavailable: it is gone from the node"
expect_soon "the GPUs" "$IGPU=Healthy $other=Healthy" published_health
plug "$CARD" 0x56a0 i915
expect_soon "the pod's return" true pod app '.status.containerStatuses[0].ready'
expect_own_nodes app

# The two cards swap their minors, and no plugin rewrites the spec.
signal_plugin STOP
trap 'signal_plugin CONT' EXIT
for address in "$CARD" "$other"; do gpu_sim unbind "$address"; done
gpu_sim bind "$CARD" i915
gpu_sim bind "$other" xe
kill -KILL "$(pid_of_pod app)"
expect_no_container app "/sys/bus/pci/devices/$CARD/drm/"
trap - EXIT
signal_plugin CONT
unplug "$other"
expect_soon "the pod's return" true pod app '.status.containerStatuses[0].ready'
expect_own_nodes app
