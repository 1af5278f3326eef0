# shellcheck shell=bash
# A killed plugin comes back. A running pod is untouched, the slice stays as it is, and a new pod starts.
use_machine igpu-a770
start_pods whole-gpu old
started=$(start_time_of old)
slice=$(slices .)
writes=$(slice_writes)

crash_plugin

start_pods whole-gpu new
expect_own_nodes new
expect_untouched old "$started"
expect "the slice" "$slice" slices .
expect "the writes of slices" "$writes" slice_writes
