gpu_library(node SOURCES log_changes.cc node.cc DEPS claims)
gpu_test(node_test
  SOURCES claim_locks_test.cc driver_binding_test.cc health_test.cc hotplug_test.cc limits_test.cc node_test.cc
          overload_test.cc pcie_errors_test.cc rebind_sweep_test.cc recovery_test.cc sharing_test.cc sriov_test.cc
          stale_claims_test.cc terminating_claims_test.cc vf_profiles_test.cc vfio_refusal_test.cc wedge_test.cc
  DEPS node sim)
gpu_test(invariants_test SOURCES crash_sweep_test.cc history_test.cc world_checks_testing.cc world_testing.cc DEPS node peers sim)
