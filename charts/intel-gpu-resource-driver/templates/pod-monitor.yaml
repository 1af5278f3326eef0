{{- if and .Values.metrics.enabled .Values.metrics.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "intel-gpu.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labelsWith" (list . .Values.metrics.podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "intel-gpu.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.metrics.podMonitor.interval }}
      # The alerts and the dashboard rely on these two labels.
      relabelings:
        - {action: replace, targetLabel: job, replacement: intel-gpu-resource-driver}
        - {action: replace, targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
{{- end }}
