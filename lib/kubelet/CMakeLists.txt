gpu_library(kubelet SOURCES admissions.cc dispatcher.cc dra_service.cc grpc_server.cc health_service.cc plugin.cc pod_resources.cc pod_watch.cc probes.cc rpc.cc unix_socket.cc DEPS proto node)
gpu_test(kubelet_test SOURCES admissions_test.cc DEPS kubelet)
