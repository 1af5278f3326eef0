# shellcheck shell=bash
# Our chart, with a timeout for stale claims that is just longer than the grace period in cases/stubborn-pod.yaml.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770 CONTAINERD=2 STALE_SECONDS=65

install_driver() {
  install_chart --set "kubeletPlugin.extraArgs={--stale-claim-timeout=${STALE_SECONDS}s}"
  apply <"$E2E/cases/recovery-claims.yaml"
}
