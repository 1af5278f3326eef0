# shellcheck shell=bash
# The plugin's pod is replaced, as in an upgrade. A running pod is untouched, the slice stays as it is,
# and a new pod starts. The next plugin cleans up after the claim that the last one prepared.
use_machine igpu-a770
start_pods whole-gpu old
started=$(start_time_of old)
slice=$(slices .)

replace_plugin

start_pods whole-gpu new
expect_own_nodes new
expect_untouched old "$started"
expect "the slice" "$slice" slices .
delete_pods old new
expect "the files after the pods have gone" "" claim_files
