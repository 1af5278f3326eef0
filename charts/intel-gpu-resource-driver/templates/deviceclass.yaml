apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu.intel.com
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
