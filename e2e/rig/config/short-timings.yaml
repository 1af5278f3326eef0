# Added to kubelet.yaml, unless a cluster has REAL_TIMINGS.
# A prepare that met an unregistered driver, or a container that ended, is tried again within seconds.
syncFrequency: 1s
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 1s}
# A change of a device plugin's list reaches the Node within a second.
nodeStatusUpdateFrequency: 1s
nodeStatusReportFrequency: 5m
