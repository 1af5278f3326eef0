# One contract for the simulator and for the real drivers, and the tests that only those can run.

add_library(contract OBJECT)
gpu_target(contract PUBLIC SOURCES binding_contract.cc board.cc driver_contract.cc DEPS metrics GTest::gmock)
target_compile_options(contract PRIVATE -O0)

gpu_test(contract_test SOURCES simulated_board.cc DEPS contract sim)

# Not a gpu_test, because it must not run on the host.
add_executable(guest_test)
gpu_target(guest_test PRIVATE
  SOURCES real_board.cc real_faults_test.cc real_kernel_test.cc real_plugin_test.cc
          ${PROJECT_SOURCE_DIR}/cmd/kubelet-gpu-plugin/tests/rig.cc
  DEPS contract guest http peers sim GTest::gmock_main)
target_compile_options(guest_test PRIVATE -O0)
add_dependencies(guest_test kubelet-gpu-plugin)

foreach(kernel stable backports)
  add_e2e_test(kernel-${kernel} ${PROJECT_SOURCE_DIR}/e2e/guest/vm test ${kernel} iommu)
  # A guest without a node needs one core, so both run together once the nodes in guests have ended.
  set_tests_properties(e2e.kernel-${kernel} PROPERTIES COST 200 DEPENDS "e2e.real-drivers;e2e.real-drivers-stable")
endforeach()
add_e2e_test(kernel-no-iommu ${PROJECT_SOURCE_DIR}/e2e/guest/vm test stable no-iommu)
