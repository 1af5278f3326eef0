gpu_program(gpu-bench SOURCES main.cc DEPS http peers sim)
