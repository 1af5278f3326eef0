# shellcheck shell=bash
# Our chart on a cluster with consumable capacity. No file of values here has a rule for the GPUs of `server`.
# shellcheck disable=SC2034 # read by the runner and by scenarios
MACHINE=three-gpus FEATURE_GATES=DRAConsumableCapacity=true

install_driver() {
  require_built stand-in
  install_chart --values "$E2E/cases/values/pools.yaml"
  echo pools >"$NODE_DIR/rules"
  apply <"$E2E/cases/sharing-claims.yaml"
}

# use_rules NAME [HELM FLAG]...: gives the release the values of cases/values/NAME.yaml, unless it has them.
use_rules() {
  [[ $(<"$NODE_DIR/rules") != "$*" ]] || return 0
  echo "$*" >"$NODE_DIR/rules"
  use_values --values "$E2E/cases/values/$1.yaml" "${@:2}"
}
