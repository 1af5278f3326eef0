gpu_library(metrics SOURCES samples.cc DEPS node deps::prometheus)
