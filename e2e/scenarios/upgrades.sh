# shellcheck shell=bash
# Upgrades of our chart under a kubelet with its own timings, where a call that fails costs its pod a minute.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770 REAL_TIMINGS=true

install_driver() {
  install_rules churn
  expect_allocatable i915=20
}
