{{- if .Values.nodeFeatureRules.enabled -}}
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: intel-gpu-device-rule
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  rules:
    # A display device of Intel's, and a driver for it that is loaded or built in.
    - name: intel.gpu
      labels: {intel.feature.node.kubernetes.io/gpu: "true"}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["8086"]}
            class: {op: In, value: ["0300", "0302", "0380"]}
      matchAny:
        {{- range $module := list "i915" "xe" }}
        {{- range list "kernel.loadedmodule" "kernel.enabledmodule" }}
        - matchFeatures: [{feature: {{ . }}, matchExpressions: { {{- $module }}: {op: Exists}}}]
        {{- end }}
        {{- end }}
---
{{- $families := dict
  "A_Series" (list
    "5690 5691 5692 5693 5694 5695 5696 5697 56a0 56a1 56a2 56a3 56a4"
    "56a5 56a6 56b0 56b1 56b2 56b3 56ba 56bb 56bc 56bd 56be 56bf")
  "B_Series" (list "e202 e209 e20b e20c e20d e210 e211 e212 e216 e220 e221 e222 e223")
  "Flex_Series" (list "56c0 56c1 56c2")
  "Max_Series" (list "0b69 0b6e 0bd0 0bd4 0bd5 0bd6 0bd7 0bd8 0bd9 0bda 0bdb") }}
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: intel-gpu-platform-labeling
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  rules:
    {{- range $family, $ids := $families }}
    - name: intel.gpu.{{ $family | lower | replace "_" "." }}
      labels: {gpu.intel.com/family: {{ $family }}}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["8086"]}
            device: {op: In, value: {{ join " " $ids | splitList " " | toJson }}}
    {{- end }}
{{- end }}
