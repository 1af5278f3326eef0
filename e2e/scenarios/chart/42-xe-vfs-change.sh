# shellcheck shell=bash
# The slice follows a card's VFs. Without any, the card itself is offered.
use_machine sriov
parent=0000:04:00.0

set_vfs "$parent" 0
PATIENCE=20 expect_soon "the devices" "0000-04-00-0-0xe211" published_gpus

set_vfs "$parent" 2
PATIENCE=20 expect_soon "the devices" "0000-04-00-1-0xe211 0000-04-00-2-0xe211" published_gpus
start_pods xe-vf app
expect_own_nodes app
