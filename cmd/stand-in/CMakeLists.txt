if(BUILD_TESTING)
  gpu_program(stand-in SOURCES device_plugin.cc dra_plugin.cc intel.cc main.cc other_driver.cc serve.cc xpumd.cc
    DEPS proto base)
endif()
