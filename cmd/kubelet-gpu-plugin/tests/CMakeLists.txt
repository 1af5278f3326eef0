gpu_test(plugin_test
  SOURCES api_client_test.cc api_fault_test.cc auto_recover_test.cc both_apis_test.cc commands_test.cc container_test.cc control_test.cc
          device_plugin_allocate_test.cc device_plugin_lifecycle_test.cc device_plugin_offer_test.cc device_plugin_rig.cc doctor_test.cc
          doctor_advice_test.cc doctor_claim_test.cc gpu_commands_test.cc handover_kill_test.cc handover_test.cc
          health_test.cc lifecycle_test.cc missing_gpu_test.cc
          placement_test.cc prepare_test.cc publish_test.cc recovery_test.cc render_alias_test.cc replicas_test.cc
          restart_test.cc rig.cc
          rules_test.cc sharing_test.cc takeover_test.cc vfio_test.cc vfs_test.cc
  DEPS control http peers sim)
if(BUILD_TESTING)
  add_dependencies(plugin_test kubelet-gpu-plugin)
endif()
