# shellcheck shell=bash
# Two pods get one GPU each. A third waits, and takes over the GPU of the one that ends.
use_machine igpu-a770

start_pods whole-gpu first second
create_pods whole-gpu third
freed=$(gpus_of first)
kept=$IGPU
[[ $freed != "$IGPU" ]] || kept=$CARD
expect_own_nodes first "$freed"
expect_gpu second "$kept"
expect_no_gpu_for third

delete_pods first
wait_for_pods third
expect_gpu third "$freed"
