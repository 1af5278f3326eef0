# shellcheck shell=bash
# Our chart with the device plugin. Metrics by pod need the pods' cgroups.
# shellcheck disable=SC2034 # read by the runner and by scenarios
MACHINE=mini-pc B580=0000:07:00.0 POD_CGROUPS=true CONTAINERD=2

install_driver() {
  require_built stand-in
  install_rules ten-ways
}
