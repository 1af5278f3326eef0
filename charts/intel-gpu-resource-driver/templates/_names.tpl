{{/* Names and labels. The defaults are those of Intel's chart, so that an upgrade from it changes objects in place. */}}

{{/* Not .Chart.Name, which a parent chart's alias changes. */}}
{{- define "intel-gpu.fullname" -}}
{{ .Values.fullnameOverride | default "intel-gpu-resource-driver" }}
{{- end }}

{{- define "intel-gpu.serviceAccount" -}}
{{ .Values.serviceAccount.name | default "intel-gpu-sa" }}
{{- end }}

{{/* The plugin as the API server knows it. */}}
{{- define "intel-gpu.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "intel-gpu.serviceAccount" . }}
{{- end }}

{{- define "intel-gpu.selector" -}}
{{ .Values.selectorLabelsOverride | default (dict "app" "intel-gpu-resource-driver") | toYaml }}
{{- end }}

{{- define "intel-gpu.labels" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "intel-gpu-resource-driver" | trunc 63 | trimSuffix "-" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes a list of the root scope and the user's labels, which win over ours. */}}
{{- define "intel-gpu.labelsWith" -}}
{{ mergeOverwrite (include "intel-gpu.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{/* The selector's labels win over the user's, which win over ours. */}}
{{- define "intel-gpu.podLabels" -}}
{{- $labels := include "intel-gpu.labelsWith" (list . .Values.kubeletPlugin.podLabels) | fromYaml }}
{{- range $key, $value := include "intel-gpu.selector" . | fromYaml }}{{ $_ := set $labels $key $value }}{{ end }}
{{- toYaml $labels }}
{{- end }}

{{- define "intel-gpu.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- /* A number from a values file is a float, which would print with an exponent. */}}
{{- if kindIs "float64" $tag }}{{ $tag = int64 $tag }}{{ end -}}
{{ .Values.image.repository | trimSuffix "/" }}/{{ .Values.image.name }}:{{ $tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}
