apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu.intel.com
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
  {{- if .Values.enableDRAExtendedResources }}
  extendedResourceName: {{ required "extendedResourceName is missing" .Values.extendedResourceName | quote }}
  {{- end }}
---
# The same devices. It is the name of this class that asks for VFIO.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-vfio.intel.com
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
