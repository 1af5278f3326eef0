gpu_library(node SOURCES arranger.cc device_pass.cc examiner.cc hotplug.cc inventory.cc narrate.cc node.cc probe.cc spec_keeper.cc state.cc DEPS cdi checkpoint gpu)
gpu_test(node_test SOURCES health_test.cc hotplug_test.cc node_test.cc sharing_test.cc DEPS node sim)
