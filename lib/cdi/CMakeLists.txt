gpu_library(cdi SOURCES claim_specs.cc edits.cc intel_specs.cc spec.cc DEPS model)
