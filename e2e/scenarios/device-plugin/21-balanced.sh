# shellcheck shell=bash
# A node with i915 and xe GPUs offers both names, and `balanced` spreads pods over the two i915 GPUs.
use_machine three-gpus
use_rules balanced
expect_allocatable i915=6 xe=3

create_limit_pods xe arc
start_limit_pods i915 a b
expect "the GPUs of two pods" "$IGPU $CARD" gpus_behind a b
start_limit_pods i915 c d
expect "the GPUs of two more" "$IGPU $CARD" gpus_behind c d
for name in a b; do expect_own_nodes "$name" "$(gpus_behind "$name")"; done
wait_for_pods arc
expect_as_from_claim arc "$B580"
