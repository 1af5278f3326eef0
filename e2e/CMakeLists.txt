# One test for each cluster in scenarios/, for each route of the demo, and for the rig itself. They need `make image`.

function(add_e2e_test name)
  add_test(NAME e2e.${name} COMMAND ${ARGN})
  set_tests_properties(e2e.${name} PROPERTIES
    LABELS e2e SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

file(GLOB clusters CONFIGURE_DEPENDS scenarios/*.sh)
list(FILTER clusters EXCLUDE REGEX custom-kernel)  # It has a command of its own.
foreach(file IN LISTS clusters)
  get_filename_component(cluster ${file} NAME_WE)
  add_e2e_test(${cluster} ${CMAKE_CURRENT_SOURCE_DIR}/run ${cluster})
  # The longest tests start first.
  set_tests_properties(e2e.${cluster} PROPERTIES COST 100)
endforeach()
# A node in a guest keeps more than one core busy, and with less it slows down out of all proportion. So one runs at a time.
set_tests_properties(e2e.real-drivers e2e.real-drivers-stable PROPERTIES COST 300 TIMEOUT 2400 RESOURCE_LOCK guest)

add_e2e_test(demo ${CMAKE_CURRENT_SOURCE_DIR}/demo-test real-node)
add_e2e_test(demo-in-process ${CMAKE_CURRENT_SOURCE_DIR}/demo-test in-process)
add_e2e_test(rig-download ${CMAKE_CURRENT_SOURCE_DIR}/rig-test download)
add_e2e_test(rig-failure ${CMAKE_CURRENT_SOURCE_DIR}/rig-test failure)

add_subdirectory(emulated-gpu)
add_subdirectory(fuzz)
add_subdirectory(guest)
add_subdirectory(kernel)

add_test(NAME kubectl-intel_gpu COMMAND ${PROJECT_SOURCE_DIR}/cmd/kubectl-intel_gpu/test)
set_tests_properties(kubectl-intel_gpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)

# What the chart renders. These need helm, but neither a cluster nor the image.
file(GLOB suites CONFIGURE_DEPENDS render/suites/*.sh)
foreach(file IN LISTS suites)
  get_filename_component(suite ${file} NAME_WE)
  add_test(NAME chart.${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/render/run ${suite})
  set_tests_properties(chart.${suite} PROPERTIES LABELS chart SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
