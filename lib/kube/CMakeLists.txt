gpu_library(kube SOURCES api.cc claims.cc credentials.cc publisher.cc slice_sync.cc slices.cc DEPS config http model)
gpu_test(kube_test SOURCES credentials_test.cc DEPS kube)
