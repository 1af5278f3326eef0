foreach(name registration dra health deviceplugin podresources dra_health_v1alpha1 dra_health_v1 xpumd cri control)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND ${PROTOC} --cpp_out=${PROJECT_BINARY_DIR} --grpc_out=${PROJECT_BINARY_DIR}
            --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} proto/${name}.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${name}.proto)
  list(APPEND sources ${stem}.pb.cc ${stem}.grpc.pb.cc)
  list(APPEND headers ${stem}.pb.h ${stem}.grpc.pb.h)
endforeach()

add_custom_target(proto_headers DEPENDS ${headers})
add_library(proto STATIC ${sources})
target_compile_options(proto PRIVATE ${LTO_OPTIONS})
set_target_properties(proto PROPERTIES UNITY_BUILD ON)
add_dependencies(proto proto_headers)
target_include_directories(proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(proto PUBLIC deps::grpc)
