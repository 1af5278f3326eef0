# The image is repository/name:tag. The default names the one in build/image.tar.
image:
  repository: localhost
  name: intel-gpu-resource-driver
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

cdi:
  # The host folder for CDI specs. The container runtime must read it.
  dynamicPath: /var/run/cdi

kubeletPlugin:
  # The TCP port of the gRPC health service, which the probes call.
  healthcheckPort: 51516
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  nodeSelector: {}
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/gpu, operator: Exists, effect: NoSchedule}
