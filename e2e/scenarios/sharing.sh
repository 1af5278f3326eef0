# shellcheck shell=bash
# Our chart on a cluster with consumable capacity. No file of values here has a rule for the GPUs of `server`.
# shellcheck disable=SC2034 # read by the runner and by scenarios
MACHINE=three-gpus FEATURE_GATES=DRAConsumableCapacity=true

install_driver() {
  require_built stand-in
  install_rules pools
  apply <"$E2E/cases/sharing-claims.yaml"
}
