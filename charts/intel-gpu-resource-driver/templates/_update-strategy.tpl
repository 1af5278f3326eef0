{{/*
One node at a time, so that a release that never becomes ready stops at the first. The new pod starts beside the old one, unless
Helm finds a running plugin that cannot yield. Where nothing can look at the cluster, READY_WHILE_WAITING covers that case.
*/}}
{{- define "intel-gpu.updateStrategy" -}}
{{- $surge := 1 }}
{{- if .Release.IsUpgrade }}
{{- $running := lookup "apps/v1" "DaemonSet" .Release.Namespace (print (include "intel-gpu.fullname" .) "-kubelet-plugin") }}
{{- if and $running (not (contains `"READY_WHILE_WAITING"` (toJson $running.spec.template.spec.containers))) }}{{ $surge = 0 }}{{ end }}
{{- end }}
{{- $ours := dict "type" "RollingUpdate" "rollingUpdate" (dict "maxSurge" $surge "maxUnavailable" (sub 1 $surge)) }}
{{- .Values.kubeletPlugin.updateStrategy | default $ours | toYaml }}
{{- end }}
