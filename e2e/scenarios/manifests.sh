# shellcheck shell=bash
# The kustomization in deploy/.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770

install_driver() { kubectl apply -k "$REPO/deploy" >/dev/null; }
