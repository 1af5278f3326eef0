gpu_library(cdi SOURCES claim_specs.cc spec.cc DEPS model)
