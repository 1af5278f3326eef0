gpu_library(xpumd SOURCES listener.cc DEPS kubelet)
