# shellcheck shell=bash
# Pods written for Intel's device plugin share one iGPU ten ways. The exporter uses none up, and the eleventh share waits.
use_machine mini-pc
use_rules ten-ways
expect_allocatable i915=10 monitoring=1
expect "the GPUs that claims can get" "" published_gpus

start_workloads
RUN_AS=1000 start_limit_pods i915=7 seven
create_limit_pods i915 eleventh
for name in $(running_pods llama) "$(running_pods exporter)"; do expect_own_nodes "$name" "$IGPU"; done
expect_as_from_claim seven "$IGPU"
expect_shortage_for eleventh i915
