gpu_library(kernel SOURCES folder_watch.cc kernel.cc pci.cc perf.cc uevents.cc DEPS model ${UDEV_LIBRARY})
gpu_test(kernel_test SOURCES kernel_test.cc DEPS kernel)
