gpu_library(node SOURCES device_pass.cc inventory.cc node.cc spec_keeper.cc state.cc DEPS cdi checkpoint gpu)
