# shellcheck shell=bash
# Admin access gets every GPU, also one in use, with the card's MEI nodes but not the chipset's. It uses none up.
use_machine igpu-a770
chipset=$(describe_nodes /sys/bus/pci/devices/0000:00:16.0/mei/mei*)

start_pods whole-gpu before
start_pods admin-all monitor
create_pods whole-gpu after
nodes="$(drm_nodes "$IGPU" "$CARD") $(mei_nodes "$CARD")"
expect "the GPUs of the admin claim" "$IGPU $CARD" gpus_of monitor
expect "the nodes in the pod" "$nodes" nodes_in monitor
expect "access to them" "allowed allowed allowed allowed allowed allowed" access_in monitor "$nodes"
expect "access to the chipset's MEI" denied access_in monitor "$chipset"

wait_for_pods after
expect_own_nodes before
expect_own_nodes after
