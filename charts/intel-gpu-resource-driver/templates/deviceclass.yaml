{{- if .Values.dra.enabled -}}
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
{{- /* Intel's driver lacks these attributes and may still run on some nodes. Reading a missing one stops scheduling. */}}
{{- range $choice, $test := dict
  "integrated" `?kind.orValue("") == "integrated"`
  "discrete" `?kind.orValue("") == "discrete"`
  "shared" `?shared.orValue(false) == true`
  "exclusive" `?shared.orValue(true) == false` }}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-{{ $choice }}.intel.com
  labels: {{- include "intel-gpu.labels" $ | nindent 4 }}
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].{{ $test }}
{{- end }}
{{- range include "intel-gpu.extendedResources" . | fromJsonArray }}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: {{ include "intel-gpu.extendedClassName" .name }}
  labels: {{- include "intel-gpu.labels" $ | nindent 4 }}
spec:
  extendedResourceName: {{ quote .name }}
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: {{ toJson .selector }}
{{- end }}
{{- end }}
