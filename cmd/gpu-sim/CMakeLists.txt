gpu_program(gpu-sim SOURCES main.cc DEPS sim)
