# shellcheck shell=bash
# Finding Helm, for the scripts that package or read the chart.

# Puts Helm on PATH if the real node or `make lint` has fetched it, and fails if there is none.
find_helm() {
  PATH+=:$("${BASH_SOURCE[0]%/*}/../../e2e/real-node" path)
  PATH+=:${XDG_CACHE_HOME:-$HOME/.cache}/intel-gpu-resource-driver/tools/helm/bin
  command -v helm >/dev/null
}

# Ends a test that has no Helm: as skipped, or with CI=true as failed.
require_helm() {
  find_helm && return
  echo "Skipped, because Helm is not on PATH."
  [[ ${CI:-} == true ]] || exit 77
  exit 1
}
