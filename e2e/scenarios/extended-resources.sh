# shellcheck shell=bash
# Our chart on a cluster where the scheduler can serve gpu.intel.com/i915 from slices, and GPUs can be shared.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-b580 FEATURE_GATES=DRAExtendedResource=true,DRAConsumableCapacity=true

install_driver() {
  install_rules extended-resources
  apply <"$E2E/cases/sharing-claims.yaml"
}
