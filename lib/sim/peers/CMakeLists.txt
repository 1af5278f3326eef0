gpu_library(peers
  SOURCES api_server.cc cdi_runtime.cc certificate.cc https_server.cc kubelet.cc objects.cc process.cc slice_rules.cc
          slice_store.cc
  DEPS base proto deps::openssl)
