# shellcheck shell=bash
# An upgrade and a rollback: the slice is never deleted, and no pod restarts.
use_machine igpu-b580
use_default_values
first=$(release_revision)
start_pods whole-gpu app
started=$(start_time_of app)
watch_slices

use_values --values "$VALUES/no-binding.yaml"
expect "the plugin's --manage-binding" false plugin_flag manage-binding
expect "the plugin's --health-monitoring" false plugin_flag health-monitoring

helm rollback intel-gpu "$first" --namespace kube-system >/dev/null
wait_for_rollout 1 1
expect "the plugin's --manage-binding" "" plugin_flag manage-binding
expect_untouched app "$started"
expect "the restarts of the pod" 0 pod app '.status.containerStatuses[0].restartCount'
expect_same_slice
