# shellcheck shell=bash
# shellcheck disable=SC2034 # read by the runner
# Our chart on a cluster without the gates that are on from Kubernetes 1.36.
MACHINE=igpu-a770
FEATURE_GATES=DRADeviceTaints=false,DRAConsumableCapacity=false,DRAExtendedResource=false,ResourceHealthStatus=false

install_driver() { install_chart; }
