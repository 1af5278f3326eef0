gpu_program(kubelet-gpu-plugin
  SOURCES acquire.cc commands.cc daemon.cc host.cc housekeeper.cc instance.cc limits.cc main.cc owner.cc
  DEPS config control deviceplugin kube metrics report xpumd)
add_dependencies(kubelet-gpu-plugin intel-gpu-dmem-hook)
target_compile_options(kubelet-gpu-plugin PRIVATE ${LTO_OPTIONS})
set_target_properties(kubelet-gpu-plugin PROPERTIES UNITY_BUILD ON)
target_compile_definitions(kubelet-gpu-plugin PRIVATE VERSION="${PROJECT_VERSION}")
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_link_options(kubelet-gpu-plugin PRIVATE -static-libstdc++ -static-libgcc)
endif()
include(install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
