cmake_minimum_required(VERSION 3.25)
file(STRINGS VERSION version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(intel-gpu-resource-driver VERSION ${version} LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE MinSizeRel)
endif()
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
endif()

add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now,-z,pack-relative-relocs)
include_directories(${PROJECT_SOURCE_DIR})

# Most of the plugin's resident memory is its code, and link-time optimization removes a quarter of our part. The objects
# also have ordinary code, so that the other programs link quickly without it.
if(CMAKE_BUILD_TYPE STREQUAL MinSizeRel AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(LTO_OPTIONS -flto=auto -ffat-lto-objects -fno-semantic-interposition)
  add_link_options($<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,kubelet-gpu-plugin>,-flto=auto,-fno-lto>)
  # Index the ordinary code. The index of the other kind also lists functions that were inlined away.
  set(CMAKE_CXX_ARCHIVE_FINISH "<CMAKE_AR> s --target=elf64-little <TARGET>")
endif()

include(lib/dependencies.cmake)
include(lib/targets.cmake)
if(BUILD_TESTING)
  enable_testing()
  # Every build has it, so that it is linted.
  add_library(sanitizer_options OBJECT e2e/sanitize/options.cc)
  target_compile_definitions(sanitizer_options PRIVATE REPORTS="${PROJECT_BINARY_DIR}/reports")
  if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
    link_libraries($<TARGET_OBJECTS:sanitizer_options>)
  endif()
endif()

add_subdirectory(proto)
# Each directory includes only those before it.
foreach(directory base model plan config kernel dmem gpu process checkpoint state cdi takeover devices claims node http kube kubelet deviceplugin xpumd metrics control report sim)
  add_subdirectory(lib/${directory})
endforeach()
foreach(program intel-gpu-dmem-hook kubelet-gpu-plugin gpu-sim gpu-demo gpu-bench stand-in)
  add_subdirectory(cmd/${program})
endforeach()
if(BUILD_TESTING)
  add_subdirectory(e2e)
endif()
