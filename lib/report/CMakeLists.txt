gpu_library(report SOURCES list.cc DEPS checkpoint gpu)
