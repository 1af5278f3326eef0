# shellcheck shell=bash
# Everything that a scenario can call.

E2E=$(readlink -f "${BASH_SOURCE[0]%/*}/..")
REPO=${E2E%/*}
BUILD_DIR=$(readlink -m "${BUILD_DIR:-$REPO/build}")
export BUILD_DIR

# shellcheck source-path=SCRIPTDIR/..
{
  source "$E2E/lib/wait.sh"
  source "$E2E/lib/expect.sh"
  source "$E2E/lib/skip.sh"
  source "$E2E/lib/api.sh"
  source "$E2E/lib/on-node.sh"
  source "$E2E/lib/node.sh"
  source "$E2E/lib/driver.sh"
  source "$E2E/lib/pods.sh"
  source "$E2E/lib/container.sh"
  source "$E2E/lib/limits.sh"
  source "$E2E/lib/churn.sh"
  source "$E2E/lib/stand-in.sh"
  source "$E2E/lib/health.sh"
  source "$E2E/lib/doctor.sh"
  source "$E2E/lib/metrics.sh"
  source "$E2E/lib/vfio.sh"
  source "$E2E/lib/recovery.sh"
  source "$E2E/lib/guest.sh"
  source "$E2E/lib/kubectl-plugin.sh"
}
