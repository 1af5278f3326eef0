# shellcheck shell=bash
# Our chart with the device plugin, on a cluster with no feature gate.
# shellcheck disable=SC2034 # read by the runner and by scenarios
MACHINE=mini-pc B580=0000:07:00.0

install_driver() {
  require_built stand-in
  install_rules ten-ways
}
