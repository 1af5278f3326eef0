gpu_library(deviceplugin SOURCES endpoint.cc manager.cc resources.cc service.cc sockets.cc DEPS kubelet)
gpu_test(deviceplugin_test SOURCES resources_test.cc DEPS deviceplugin)
