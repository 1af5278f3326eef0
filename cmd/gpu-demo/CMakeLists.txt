gpu_program(gpu-demo SOURCES main.cc DEPS peers sim)
