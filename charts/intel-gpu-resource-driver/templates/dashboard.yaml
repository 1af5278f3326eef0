{{- if and .Values.metrics.enabled .Values.metrics.dashboard.enabled -}}
{{- $dashboard := .Values.metrics.dashboard -}}
{{- $labels := mergeOverwrite (dict "grafana_dashboard" "1") ($dashboard.labels | default dict) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "intel-gpu.fullname" . }}-dashboard
  namespace: {{ $dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labelsWith" (list . $labels) | nindent 4 }}
data:
  intel-gpu.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
