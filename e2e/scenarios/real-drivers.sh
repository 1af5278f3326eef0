# shellcheck shell=bash
# Our chart with its default values, on a node with the real i915 and xe of Debian 13's backports, and with device
# taints and consumable capacity.
# shellcheck disable=SC2034 # read by the runner
GUEST_KERNEL=backports POD_CGROUPS=true PATIENCE=180
# shellcheck disable=SC2034 # read by the runner
FEATURE_GATES=DRADeviceTaints=true,DRAConsumableCapacity=true

install_driver() {
  install_chart
  : >"$NODE_DIR/rules"
}
