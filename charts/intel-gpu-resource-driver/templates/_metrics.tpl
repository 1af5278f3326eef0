{{/* What the metrics ask of the pod. Without metrics.enabled they ask nothing. */}}

{{/* Not empty if the plugin measures what each pod uses of a GPU. */}}
{{- define "intel-gpu.readsPodUsage" -}}
{{ if and .Values.metrics.enabled .Values.metrics.podUsage }}true{{ end }}
{{- end }}
