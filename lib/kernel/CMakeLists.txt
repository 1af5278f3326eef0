gpu_library(kernel SOURCES binding.cc directory_watch.cc kernel.cc pci.cc perf.cc release_watch.cc reset.cc sriov.cc uevents.cc vfio.cc DEPS model ${UDEV_LIBRARY})
gpu_test(kernel_test SOURCES kernel_test.cc DEPS kernel)
# In a unit of its own, so that only the programs that read uevents need libudev.
set_source_files_properties(uevents.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
