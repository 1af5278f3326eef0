# shellcheck shell=bash
# After a restart of the kubelet or of the plugin, a running pod is untouched and can restart, and a new one starts.
use_machine mini-pc
use_rules ten-ways
expect_allocatable i915=10 monitoring=1
start_limit_pods i915 old

# expect_recovery NEW_POD REGISTRATIONS CMD...
expect_recovery() {
  local started
  started=$(start_time_of old)
  "${@:3}"
  expect_soon "the registrations" "$2" registrations i915
  expect_soon "the start time of pod old" "$started" start_time_of old
  create_limit_pods i915 "$1"
  restart_container old
  expect_allocatable i915=10 monitoring=1
  wait_for_pods "$1"
  expect_as_from_claim old "$IGPU"
  expect_own_nodes "$1" "$IGPU"
}

restarts=$(plugin_status .restartCount)
expect_recovery second 1 real_node restart kubelet
expect "the plugin's restarts" "$restarts" plugin_status .restartCount
expect_recovery third 2 crash_plugin
expect "the number of different device ids" 3 grep -c . <(device_ids_of old second third | tr ' ' '\n' | uniq)
