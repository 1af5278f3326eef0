# shellcheck shell=bash
# A plugin that registers our name after us is named in the log and left alone. When it goes, we serve the name again.
use_machine three-gpus
use_rules balanced
expect_allocatable i915=6 xe=3
count=$(registrations i915)
times_named() { plugin_log | awk '/another plugin serves/ { count++ } END { print count + 0 }'; }
named=$(times_named)

start_intel_device_plugin 1
expect_allocatable i915=2 xe=3
expect_soon "how often the log names a rival" $((named + 1)) times_named
! stand_in_logged device-plugin dropped || fail "the kubelet has dropped the rival"
expect "the registrations beside a rival" $((count + 1)) registrations i915

stop_stand_ins
expect_allocatable i915=6 xe=3
start_limit_pods i915 app
expect_variables app "$(gpus_behind app)"
