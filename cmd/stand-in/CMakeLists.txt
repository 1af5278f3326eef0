if(BUILD_TESTING)
  gpu_program(stand-in SOURCES dra_plugin.cc intel.cc main.cc other_driver.cc DEPS proto base)
endif()
