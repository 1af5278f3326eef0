# shellcheck shell=bash
# Our chart on machines whose sysfs acts on writes.
# shellcheck disable=SC2034 # read by the runner and by use_machine
MACHINE=sriov-host CONTAINERD=2 FEATURE_GATES=DRAConsumableCapacity=true SERVE_SYSFS=true

install_driver() {
  install_rules two-vfs
  apply <"$E2E/cases/vfio-claims.yaml"
}
