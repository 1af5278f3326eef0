gpu_library(checkpoint SOURCES format.cc lock.cc store.cc DEPS model)
gpu_test(checkpoint_test SOURCES store_test.cc DEPS checkpoint)
