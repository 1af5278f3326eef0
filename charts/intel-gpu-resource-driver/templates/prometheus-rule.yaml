{{- if and .Values.metrics.enabled .Values.metrics.alerts.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "intel-gpu.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labelsWith" (list . .Values.metrics.alerts.labels) | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
