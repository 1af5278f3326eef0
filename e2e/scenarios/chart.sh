# shellcheck shell=bash
# Our chart with its default values.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770 CONTAINERD=2

install_driver() { install_chart; }
