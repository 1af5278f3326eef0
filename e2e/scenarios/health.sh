# shellcheck shell=bash
# Our chart on a cluster with device taints, and with the health of devices in the status of pods.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-b580 FEATURE_GATES=DRADeviceTaints=true,ResourceHealthStatus=true
# With DRADeviceTaints and without this API, the scheduler places no pod.
# shellcheck disable=SC2034 # read by the runner
RUNTIME_CONFIG=resource.k8s.io/v1alpha3=true

install_driver() { install_chart; }
