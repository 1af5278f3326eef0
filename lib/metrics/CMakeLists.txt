gpu_library(metrics SOURCES bookkeeping.cc samples.cc DEPS config node deps::prometheus)
target_sources(metrics PRIVATE sensors.cc wake_policy.cc)
gpu_test(sensors_test SOURCES sensors_test.cc DEPS metrics sim)
target_sources(metrics PRIVATE engines.cc fdinfo.cc pod_names.cc pod_usage.cc)
