# shellcheck shell=bash
# `packed` fills one GPU before it starts on the next.
use_machine three-gpus
use_rules packed
expect_allocatable i915=6

start_limit_pods i915 a b c
full=$(gpus_behind a)
expect "the GPUs of three pods" "$full $full $full" gpus_behind a b c
start_limit_pods i915 d
expect "the GPUs of the first pod and the fourth" "$IGPU $CARD" gpus_behind a d
expect_own_nodes d "$(gpus_behind d)"
