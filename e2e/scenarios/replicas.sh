# shellcheck shell=bash
# Our chart with three replicas of each GPU, which need no feature gate.
# shellcheck disable=SC2034 # read by the runner
MACHINE=three-gpus OCI_RUNTIME=crun

install_driver() {
  install_rules replicas
  apply <"$E2E/cases/sharing-claims.yaml"
}
