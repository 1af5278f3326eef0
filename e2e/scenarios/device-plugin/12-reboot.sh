# shellcheck shell=bash
# After a reboot the kubelet fails device plugin pods before any plugin runs. Their replacements get the new numbers.
use_machine mini-pc
use_rules ten-ways
expect_allocatable i915=10 monitoring=1
start_workloads
old_pods=$(running_pods llama)
old_nodes=$(drm_nodes "$IGPU")

reboot_and_renumber
[[ $(drm_nodes "$IGPU") != "$old_nodes" ]] || fail "the reboot left $IGPU with $old_nodes"

for name in $old_pods; do
  expect_soon "the end of pod $name" "Failed UnexpectedAdmissionError" pod "$name" '.status | "\(.phase) \(.reason)"'
done
expect_soon "the running pods of llama" 3 count_running_pods llama
for name in $(running_pods llama); do expect_own_nodes "$name" "$IGPU"; done
expect_as_from_claim "$name" "$IGPU"
expect_allocatable i915=10 monitoring=1
