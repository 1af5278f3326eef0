{{- range list "gpu.intel.com" "gpu-vfio.intel.com" }}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: {{ . }}}
spec: {selectors: [{cel: {expression: device.driver == "gpu.intel.com"}}]}
{{- end }}
