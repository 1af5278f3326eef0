{{/* One line for each value that passes the schema and yet looks like a mistake. */}}
{{- define "intel-gpu.warnings" }}
{{- $sections := list "kubeletPlugin" "cdi" "image" "serviceAccount" "openshift" "nodeFeatureRules"
  "dra" "deviceClasses" "devicePlugin" "extendedResources" "metrics" "networkPolicy" }}
{{- $known := concat $sections (list "nameOverride" "fullnameOverride" "selectorLabelsOverride" "imagePullSecrets"
  "enableDRAExtendedResources" "extendedResourceName" "gpus" "nfd" "xpumdEnabled") }}
{{- /* These come from a parent chart, or configure a subchart of Intel's that is off. */}}
{{- $harmless := list "global" "enabled" "xpumd" }}

{{- range $key := keys .Values | sortAlpha }}
{{- /* Keys like x-common and .common hold YAML anchors. */}}
{{- if not (or (has $key $known) (has $key $harmless) (regexMatch "^(x-|[._])" $key)) }}
{{- $meant := "" }}
{{- range $sections }}
{{- if and (not $meant) (hasKey (get $.Values .) $key) }}{{ $meant = print . "." $key }}{{ end }}
{{- end }}
{{- range $known }}
{{- if eq (lower . | trimSuffix "s") (lower $key | trimSuffix "s") }}{{ $meant = . }}{{ end }}
{{- end }}
WARNING: the value {{ $key }} has no effect.{{ with $meant }} Did you mean {{ . }}?{{ end }}
{{- end }}
{{- end }}

{{- if regexMatch "^v0\\.[0-9]+\\.[0-9]+" (toString .Values.image.tag) }}
WARNING: image.tag {{ .Values.image.tag }} looks like a version of Intel's driver. Remove it to get {{ .Chart.AppVersion }}.
{{- end }}

{{- if and (gt (int .Values.devicePlugin.sharedDevNum) 1) (not .Values.devicePlugin.enabled) }}
WARNING: devicePlugin.sharedDevNum has no effect without devicePlugin.enabled. For DRA, set kubeletPlugin.replicas.
{{- end }}

{{- $shares := include "intel-gpu.hasShares" .Values.kubeletPlugin }}
{{- range .Values.gpus }}{{ $shares = or $shares (include "intel-gpu.hasShares" .) }}{{ end }}
{{- if and .Values.kubeletPlugin.enforceMemory (not $shares) }}
WARNING: kubeletPlugin.enforceMemory has no effect without consumableShares. Set that under kubeletPlugin or in a rule.
{{- end }}

{{- /* Which GPUs a rule matches is known only on the node, so the plugin warns of the other keys. */}}
{{- $open := "" }}
{{- range $index, $rule := .Values.gpus }}
{{- if and $open (not $rule.match) (has (toString $rule.vfio) (list "never" "false")) }}
WARNING: gpus: rule {{ add1 $index }}'s `vfio: never` misses the GPUs of rule {{ $open }}, because only the first rule that matches applies.
{{- end }}
{{- if not (or $open $rule.exclude (hasKey $rule "vfio")) }}{{ $open = add1 $index }}{{ end }}
{{- end }}

{{- with .Values.metrics }}
{{- $dashboard := or .dashboard.enabled (.dashboard.grafanaOperator).enabled }}
{{- if and (not .enabled) (or .engines .podUsage .podMonitor.enabled .alerts.enabled $dashboard) }}
WARNING: the other values under metrics have no effect without metrics.enabled.
{{- end }}
{{- end }}

{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.scrapers) .Values.metrics.enabled .Values.metrics.podMonitor.enabled }}
WARNING: networkPolicy.scrapers is empty, so Prometheus cannot reach the metrics port.
{{- end }}

{{- $selector := include "intel-gpu.selector" . | fromYaml }}
{{- range $key, $value := .Values.kubeletPlugin.podLabels }}
{{- if and (hasKey $selector $key) (ne (get $selector $key) $value) }}
WARNING: kubeletPlugin.podLabels.{{ $key }} has no effect, because the DaemonSet's selector sets that label.
{{- end }}
{{- end }}

{{- if lt (int .Values.kubeletPlugin.healthcheckPort) 1 }}
WARNING: kubeletPlugin.healthcheckPort turns the probes off, so a rollout does not stop at a broken release.
{{- end }}
{{- end }}
