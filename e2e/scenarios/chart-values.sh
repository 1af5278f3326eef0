# shellcheck shell=bash
# Our chart through upgrades. Each scenario starts by giving the release its own values, so none puts them back.
# shellcheck disable=SC2034 # read by the runner and by scenarios
MACHINE=igpu-b580 VALUES=$E2E/cases/values

install_driver() { install_chart; }

# Spares an upgrade if the release has no values of its own.
use_default_values() { [[ $(helm get values intel-gpu --namespace kube-system --output json) == @(null|{}) ]] || use_values; }
