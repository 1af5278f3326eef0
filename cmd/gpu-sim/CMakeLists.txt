gpu_program(gpu-sim SOURCES main.cc uevent.cc DEPS sim base)
