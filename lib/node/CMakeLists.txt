gpu_library(node SOURCES device_pass.cc inventory.cc node.cc probe.cc spec_keeper.cc state.cc DEPS cdi checkpoint gpu)
gpu_test(node_test SOURCES node_test.cc DEPS node sim)
