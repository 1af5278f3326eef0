gpu_library(sim SOURCES machine.cc named_machines.cc nodes.cc pci.cc tree.cc DEPS base)
add_subdirectory(peers)
gpu_test(sim_test SOURCES machine_test.cc DEPS sim)
