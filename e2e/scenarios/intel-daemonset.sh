# shellcheck shell=bash
# The objects of Intel's chart 0.11.0, with nothing changed but the image.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770

install_driver() { install_manifest "$E2E/cases/daemonset-v0.11.yaml"; }
