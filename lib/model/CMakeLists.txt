gpu_library(model SOURCES admit.cc gpu.cc names.cc offer.cc quantity.cc DEPS base)
gpu_test(model_test SOURCES admit_test.cc names_test.cc DEPS model)
