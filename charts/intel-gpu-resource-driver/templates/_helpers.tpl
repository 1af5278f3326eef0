{{/* The selector of Intel's DaemonSet. A selector is immutable, so an upgrade from that chart needs the same. */}}
{{- define "intel-gpu.selector" -}}
app: intel-gpu-resource-driver
{{- end }}

{{- define "intel-gpu.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "intel-gpu.image" -}}
{{ .Values.image.repository }}/{{ .Values.image.name }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
