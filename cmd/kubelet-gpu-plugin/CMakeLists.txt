gpu_program(kubelet-gpu-plugin
  SOURCES acquire.cc commands.cc daemon.cc host.cc housekeeper.cc instance.cc limits.cc main.cc owner.cc
  DEPS config control deviceplugin kube metrics report xpumd)
add_dependencies(kubelet-gpu-plugin intel-gpu-dmem-hook)
target_compile_options(kubelet-gpu-plugin PRIVATE ${LTO_OPTIONS})
set_target_properties(kubelet-gpu-plugin PROPERTIES UNITY_BUILD ON)
target_compile_definitions(kubelet-gpu-plugin PRIVATE VERSION="${PROJECT_VERSION}")
# The commit has a source of its own, so that a new commit recompiles nothing else.
set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.cc)
add_custom_target(commit COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake BYPRODUCTS ${commit_source}
                  COMMENT "Reading the commit" VERBATIM)
set_source_files_properties(${commit_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(kubelet-gpu-plugin PRIVATE ${commit_source})
add_dependencies(kubelet-gpu-plugin commit)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_link_options(kubelet-gpu-plugin PRIVATE -static-libstdc++ -static-libgcc)
endif()
include(install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
