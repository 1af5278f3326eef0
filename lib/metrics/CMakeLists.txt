gpu_library(metrics SOURCES bookkeeping.cc samples.cc DEPS config node deps::prometheus)
