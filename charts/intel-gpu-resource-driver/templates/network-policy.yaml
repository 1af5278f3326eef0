{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $ingress := list }}
{{- /* From any source: no selector matches a node, and the kubelet's source address depends on the network plugin. */}}
{{- $probePort := int .Values.kubeletPlugin.healthcheckPort }}
{{- if gt $probePort 0 }}
{{- $ingress = append $ingress (dict "ports" (list (dict "protocol" "TCP" "port" $probePort))) }}
{{- end }}
{{- /* Without scrapers there is no rule, because an empty `from` admits everyone. */}}
{{- if and .Values.metrics.enabled $policy.scrapers }}
{{- $ports := list (dict "protocol" "TCP" "port" (int .Values.metrics.port)) }}
{{- $ingress = append $ingress (dict "from" $policy.scrapers "ports" $ports) }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "intel-gpu.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "intel-gpu.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $ingress }}
  ingress: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if include "intel-gpu.usesApiServer" . }}
  egress: {{- list ($policy.apiServer | default dict) | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
