{{/* What the metrics ask of the pod. Without metrics.enabled they ask nothing. */}}

{{/* Not empty if the plugin reads the processes of other pods. */}}
{{- define "intel-gpu.readsPodUsage" -}}
{{ if and .Values.metrics.enabled .Values.metrics.podUsage }}true{{ end }}
{{- end }}

{{/* The plugin's capabilities, joined by commas. */}}
{{- define "intel-gpu.capabilities" }}
{{- $names := list }}
{{- if and .Values.metrics.enabled .Values.metrics.engines }}{{ $names = append $names "PERFMON" }}{{ end }}
{{- if include "intel-gpu.readsPodUsage" . }}{{ $names = append $names "SYS_PTRACE" }}{{ end }}
{{- join ", " $names }}
{{- end }}

{{/* Takes a list of the root scope and the user's labels, which win over ours. */}}
{{- define "intel-gpu.labelsWith" -}}
{{ mergeOverwrite (include "intel-gpu.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}
