# shellcheck shell=bash
# A GPU without a render node, one with an unknown id and one behind VMD each go to a pod.
# Those that are unbound, on vfio-pci or of another vendor are not offered.
use_machine oddities
expect "the devices" "0000-00-02-0-0x46a6 0001-03-00-0-0xfffe 10001-84-00-0-0xe20b" published_gpus

start_pods whole-gpu first second third
for name in first second third; do expect_own_nodes "$name"; done
