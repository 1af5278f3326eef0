gpu_library(sim SOURCES conditions.cc machine.cc named_machines.cc nodes.cc pci.cc recording_kernel.cc sensors.cc tree.cc DEPS kernel)
add_subdirectory(peers)
gpu_test(sim_test SOURCES machine_test.cc recording_kernel_test.cc DEPS sim)
