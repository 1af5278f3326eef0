gpu_library(control SOURCES client.cc server.cc DEPS config kubelet metrics)
