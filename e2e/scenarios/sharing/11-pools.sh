# shellcheck shell=bash
# The iGPU is shared, the A770 is exclusive and the B580 is excluded. The chart's classes pick accordingly.
use_machine three-gpus
use_rules pools
expect "the published GPUs" "$IGPU=3 $CARD=exclusive" published_sharing

create_pods shared shared
create_pods integrated integrated
start_pods exclusive exclusive
create_pods discrete discrete
wait_for_pods shared integrated
expect_gpu shared "$IGPU"
expect_gpu integrated "$IGPU"
expect_gpu exclusive "$CARD"
# A share of the iGPU is free, and the B580 is idle.
expect_no_gpu_for discrete

delete_pods exclusive
wait_for_pods discrete
expect_gpu discrete "$CARD"
