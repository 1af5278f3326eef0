# shellcheck shell=bash
# Each VF of a card goes to one pod. Their parent is not offered.
use_machine sriov
expect "the devices" "0000-04-00-1-0xe211 0000-04-00-2-0xe211" published_gpus

start_pods xe-vf first second
create_pods whole-gpu third
expect "the pods' GPUs" "0000:04:00.1 0000:04:00.2" sorted_words < <(gpus_of first && gpus_of second)
expect_own_nodes first
expect_own_nodes second
expect_no_gpu_for third
