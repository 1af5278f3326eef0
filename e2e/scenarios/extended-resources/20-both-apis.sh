# shellcheck shell=bash
# A GPU that is shared without limit is on both APIs: a claim runs beside pods of the device plugin.
use_machine igpu-b580
use_rules both-apis
expect_allocatable i915=10 monitoring=1 xe=10
expect "the GPUs that claims can get" "$IGPU=shared $CARD=shared" published_sharing

start_workloads
start_pods integrated claim
expect_gpu claim "$IGPU"
for name in $(running_pods llama); do expect_own_nodes "$name" "$IGPU"; done
expect "the nodes in the exporter" "$(drm_nodes "$IGPU" "$CARD") $(mei_nodes "$CARD")" nodes_in "$(running_pods exporter)"
