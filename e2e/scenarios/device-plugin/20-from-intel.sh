# shellcheck shell=bash
# Ours leaves gpu.intel.com/i915 to Intel's device plugin until that goes. Its pod then runs on, can restart its
# container, and keeps its share.
uninstall_chart
use_machine three-gpus
start_intel_device_plugin 3
expect_allocatable i915=6
start_limit_pods i915 old
gpu=$(gpus_behind old)
started=$(start_time_of old)
nodes=$(nodes_in old)
[[ $nodes == *"$(drm_nodes "$gpu")"* ]] || fail "pod old has $nodes, which are not those of $gpu"
count=$(registrations i915)

install_rules balanced
wait_for "the log to name the rival" plugin_logged "another plugin serves" gpu.intel.com/i915
failed=$(count_probes Readiness failed)
wait_for "a failed readiness probe" has_failed_probes Readiness $((failed + 1))
expect "the plugin's readiness" false plugin_status .ready
expect "the registrations beside a rival" "$count" registrations i915

stop_stand_ins
expect_soon "the registrations" $((count + 1)) registrations i915
expect "the start time of pod old" "$started" start_time_of old
restart_container old
expect "the nodes in pod old" "$nodes" nodes_in old
wait_for_plugin

expect_allocatable i915=6 xe=3
start_limit_pods i915=5 rest
create_limit_pods i915 seventh
expect_shortage_for seventh i915
ids=$(for address in "$IGPU" "$CARD"; do
  printf '%s\n' "$(basename "$(node_of "$address" card)")"-{0,1,2}
done | sorted_words)
expect "the device ids of both pods" "$ids" device_ids_of old rest
rm "$CDI_DIR"/intel.cdi.k8s.io-*
