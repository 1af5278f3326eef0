# shellcheck shell=bash
# After a reboot that renumbers the nodes, a pod comes back with the same GPU under its new numbers.
use_machine igpu-a770
start_pods whole-gpu app
gpu=$(gpus_of app)
uid=$(claim_of app .metadata.uid)
old_nodes=$(drm_nodes "$gpu")

reboot_and_renumber
[[ $(drm_nodes "$gpu") != "$old_nodes" ]] || fail "the reboot left $gpu with $old_nodes"

expect_soon "the pod's return" true pod app '.status.containerStatuses[0] | .restartCount > 0 and .ready'
expect_gpu app "$gpu"
expect "access to its GPU" "allowed allowed" access_in app "$(drm_nodes "$gpu")"
expect "access to its former numbers" "denied denied" access_in app "$old_nodes"
expect "the claim's files, with none of the last boot" "$(record_of "$uid") $(spec_of "$uid")" claim_files
