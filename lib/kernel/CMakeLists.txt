gpu_library(kernel SOURCES folder_watch.cc kernel.cc pci.cc DEPS model)
gpu_test(kernel_test SOURCES kernel_test.cc DEPS kernel)
