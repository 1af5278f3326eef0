{{- include "intel-gpu.refusals" . }}
{{- $plugin := .Values.kubeletPlugin -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "intel-gpu.fullname" . }}-kubelet-plugin
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "intel-gpu.selector" . | nindent 6 }}
  updateStrategy: {{- include "intel-gpu.updateStrategy" . | nindent 4 }}
  template:
    metadata:
      labels: {{- include "intel-gpu.podLabels" . | nindent 8 }}
      annotations: {{- include "intel-gpu.podAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "intel-gpu.serviceAccount" . | quote }}
      automountServiceAccountToken: {{ not (empty (include "intel-gpu.usesApiServer" .)) }}
      # A Service named healthcheck would otherwise set HEALTHCHECK_PORT.
      enableServiceLinks: false
      {{- if include "intel-gpu.readsProcesses" . }}
      hostPID: true
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- $seLinux := $plugin.seLinuxOptions }}
      {{- if and .Values.openshift.enabled (not $seLinux) }}{{ $seLinux = dict "type" "spc_t" }}{{ end }}
      {{- with $seLinux }}
      securityContext:
        seLinuxOptions: {{- toYaml . | nindent 10 }}
      {{- end }}
      {{- include "intel-gpu.scheduling" . | trim | nindent 6 }}
      {{- if $plugin.initContainer.enabled }}
      initContainers: {{- include "intel-gpu.initContainer" . | nindent 8 }}
      {{- end }}
      containers: {{- include "intel-gpu.pluginContainer" . | nindent 8 }}
      volumes: {{- include "intel-gpu.volumes" . | nindent 8 }}
