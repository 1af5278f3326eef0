# Debian's libraries. Most are linked statically, so that the linker drops what is unused: that halves both the image
# and the resident memory. libudev comes only as a shared library.

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
find_library(UDEV_LIBRARY udev REQUIRED)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

# The archives refer to each other in circles, and CMake keeps no order between link groups. So all are one group.
string(REPLACE "<LINK_LIBRARIES>" "-Wl,--start-group <LINK_LIBRARIES> -Wl,--end-group" CMAKE_CXX_LINK_EXECUTABLE
               "${CMAKE_CXX_LINK_EXECUTABLE}")

# Defines deps::NAME from static archives.
function(static_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHIVES;DEPS")
  foreach(archive ${arg_ARCHIVES})
    find_library(ARCHIVE_${archive} lib${archive}.a REQUIRED)
    list(APPEND paths ${ARCHIVE_${archive}})
  endforeach()
  add_library(deps::${name} INTERFACE IMPORTED)
  target_link_libraries(deps::${name} INTERFACE ${paths} ${arg_DEPS})
endfunction()

find_library(ABSL_BASE libabsl_base.a REQUIRED)
cmake_path(GET ABSL_BASE PARENT_PATH absl_directory)
file(GLOB absl_archives RELATIVE ${absl_directory} ${absl_directory}/libabsl_*.a)
list(TRANSFORM absl_archives REPLACE "^lib(.*)\\.a$" "\\1")

static_dependency(absl ARCHIVES ${absl_archives} DEPS Threads::Threads)
# Debian 13's OpenSSL calls zlib and zstd.
static_dependency(openssl ARCHIVES ssl crypto z zstd DEPS Threads::Threads)
static_dependency(yaml ARCHIVES yaml-cpp)
static_dependency(fuse ARCHIVES fuse3 DEPS Threads::Threads)
# Every gRPC peer is a Unix socket or a kubelet probe, so gRPC needs no TLS.
static_dependency(grpc ARCHIVES grpc++_unsecure grpc_unsecure gpr upb address_sorting cares re2 z protobuf-lite DEPS deps::absl)
