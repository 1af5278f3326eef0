# shellcheck shell=bash
# A pod has exactly its GPU's nodes. The device cgroup lets it through to them, and to no others.
# Deleting the pod removes the spec and the record.
use_machine igpu-a770

start_pods whole-gpu app
own=$(gpus_of app)
other=$IGPU
[[ $own != "$IGPU" ]] || other=$CARD
expect_own_nodes app "$own"
expect "access to its own GPU" "allowed allowed" access_in app "$(drm_nodes "$own")"
expect "access to the other GPU" "denied denied" access_in app "$(drm_nodes "$other")"

uid=$(claim_of app .metadata.uid)
expect "the claim's files" "$(record_of "$uid") $(spec_of "$uid")" claim_files
delete_pods app
expect "the files after the pod has gone" "" claim_files
