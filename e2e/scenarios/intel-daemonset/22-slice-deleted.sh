# shellcheck shell=bash
# A deleted slice is back within seconds. A running pod is untouched, and a new one starts.
use_machine igpu-a770
start_pods whole-gpu old
started=$(start_time_of old)
devices=$(slices '[.[].spec.devices]')

kubectl delete resourceslices --all --wait=false
PATIENCE=5 expect_soon "the devices" "$devices" slices '[.[].spec.devices]'

start_pods whole-gpu new
expect_own_nodes new
expect_untouched old "$started"
