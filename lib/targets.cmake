# The three kinds of target. Each takes NAME SOURCES file... DEPS target...

function(gpu_target name scope)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;DEPS")
  target_sources(${name} PRIVATE ${arg_SOURCES})
  target_link_libraries(${name} ${scope} ${arg_DEPS})
  # Designated initializers leave out members on purpose.
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wconversion -Werror -Wno-missing-field-initializers)
endfunction()

# Most of the time for one source goes into the headers that all share, so a library is compiled as one unit. Names in
# its anonymous namespaces must therefore differ from file to file.
function(gpu_library name)
  add_library(${name} STATIC)
  gpu_target(${name} PUBLIC ${ARGN})
  target_compile_options(${name} PRIVATE ${LTO_OPTIONS})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
endfunction()

function(gpu_program name)
  add_executable(${name})
  gpu_target(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

# Tests run in the source directory, so that they can name its files.
function(gpu_test name)
  if(NOT BUILD_TESTING)
    return()
  endif()
  add_executable(${name})
  gpu_target(${name} PRIVATE ${ARGN} DEPS GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       PROPERTIES TIMEOUT 120 LABELS ${name} ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()
