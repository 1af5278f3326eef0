{{/* Which nodes get the plugin, and at what priority. */}}
{{- define "intel-gpu.scheduling" }}
{{- $plugin := .Values.kubeletPlugin }}
{{- with $plugin.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- $selector := deepCopy ($plugin.nodeSelector | default dict) }}
{{- if .Values.nodeFeatureRules.enabled }}
{{- $_ := set $selector "intel.feature.node.kubernetes.io/gpu" "true" }}
{{- end }}
{{- with $selector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $plugin.affinity }}
affinity: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $plugin.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
