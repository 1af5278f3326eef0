# The API server needs no gRPC, which takes long to compile.
gpu_library(api_server
  SOURCES api_proxy.cc api_server.cc certificate.cc https_server.cc objects.cc slice_rules.cc slice_store.cc
  DEPS base deps::openssl)
gpu_library(peers
  SOURCES cdi_runtime.cc cri_runtime.cc device_manager.cc health_watch.cc kubelet.cc pod_resources.cc process.cc rpc.cc
          xpumd.cc
  DEPS api_server kubelet)
