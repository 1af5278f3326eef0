gpu_library(kubelet SOURCES dra_service.cc grpc_server.cc plugin.cc probes.cc DEPS node proto)
