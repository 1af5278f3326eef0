# shellcheck shell=bash
# Our chart on a cluster with device taints, and with the health of devices in the status of pods.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-b580 CONTAINERD=2 FEATURE_GATES=DRADeviceTaints=true,ResourceHealthStatus=true

install_driver() { install_chart; }
