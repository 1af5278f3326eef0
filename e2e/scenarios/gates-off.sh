# shellcheck shell=bash
# shellcheck disable=SC2034 # read by the runner
# Our chart on a cluster without device taints and consumable capacity, as Kubernetes is before 1.36.
MACHINE=igpu-a770 FEATURE_GATES=DRADeviceTaints=false,DRAConsumableCapacity=false

install_driver() { install_chart; }
