{{/* The long-running container. */}}
{{- define "intel-gpu.pluginContainer" -}}
{{- $plugin := .Values.kubeletPlugin -}}
- name: kubelet-plugin
  image: {{ include "intel-gpu.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  command: [/kubelet-gpu-plugin]
  args: {{- include "intel-gpu.args" . | nindent 4 }}
  env: {{- include "intel-gpu.env" . | nindent 4 }}
  {{- with include "intel-gpu.ports" . | trim }}
  ports: {{- nindent 4 . }}
  {{- end }}
  {{- if gt (int $plugin.healthcheckPort) 0 }}
  {{- include "intel-gpu.probes" (int $plugin.healthcheckPort) | nindent 2 }}
  {{- end }}
  {{- with $plugin.resources }}
  resources: {{- toYaml . | nindent 4 }}
  {{- end }}
  securityContext:
    privileged: {{ $plugin.privileged | default false }}
    {{- if not $plugin.privileged }}
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]{{ with include "intel-gpu.capabilities" . }}, add: [{{ . }}]{{ end }}}
    seccompProfile: {type: RuntimeDefault}
    {{- if include "intel-gpu.readsHostProcesses" . }}
    # The default profile hides the host's own processes, which can use a GPU too.
    appArmorProfile: {type: Unconfined}
    {{- end }}
    {{- end }}
    readOnlyRootFilesystem: true
    # The kubelet's directories and the CDI directory belong to root.
    runAsUser: 0
  volumeMounts: {{- include "intel-gpu.mounts" . | nindent 4 }}
{{- end }}

{{- define "intel-gpu.args" -}}
{{- $plugin := .Values.kubeletPlugin -}}
- --healthcheck-port={{ int $plugin.healthcheckPort | default -1 }}
- --health-monitoring={{ $plugin.healthMonitoring.enabled }}
- --ignore-health-warning={{ $plugin.healthMonitoring.ignoreHealthWarning }}
{{- with include "intel-gpu.manageBinding" . }}
- --manage-binding={{ . }}
{{- end }}
{{- range $plugin.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Settings are variables, not flags, so that `kubectl exec ... list` sees them too. An empty one is left out. */}}
{{- define "intel-gpu.settings" -}}
{{- $plugin := .Values.kubeletPlugin }}
{{- $devicePlugin := .Values.devicePlugin -}}
SYSFS_ROOT: /sysfs
READY_WHILE_WAITING: "true"
{{- if $plugin.privileged }}
DEVFS_ROOT: /devfs
{{- end }}
KUBELET_ROOT: {{ include "intel-gpu.kubeletRoot" . | quote }}
CDI_ROOT: {{ include "intel-gpu.cdiRoot" . | quote }}
INTEL_CDI_ROOT: {{ include "intel-gpu.intelCdiRoot" . | quote }}
CONSUMABLE_SHARES: {{ $plugin.consumableShares | default "disabled" | quote }}
{{- if $plugin.enforceMemory }}
ENFORCE_MEMORY: "true"
HOST_MOUNTS: /run/host-mounts
{{- end }}
REPLICAS: {{ $plugin.replicas | default 1 | quote }}
PLACEMENT: {{ $plugin.placement | default "spread" | quote }}
RENDER_D128: {{ $plugin.renderD128 | default false | quote }}
BYPATH: {{ $plugin.bypath | default "container" | quote }}
MANAGE_BINDING: {{ include "intel-gpu.manageBinding" . | quote }}
EVICT_UNHEALTHY: {{ $plugin.evictUnhealthy | default false | quote }}
{{- if $plugin.autoRecover }}
AUTO_RECOVER: "true"
{{- end }}
DRA_ENABLED: {{ quote .Values.dra.enabled }}
DEVICE_PLUGIN: {{ quote $devicePlugin.enabled }}
ENABLE_MONITORING: {{ quote $devicePlugin.enableMonitoring }}
{{- if .Values.metrics.enabled }}
METRICS_PORT: {{ int .Values.metrics.port | quote }}
METRICS_ENGINES: {{ .Values.metrics.engines | default false | quote }}
METRICS_POD_USAGE: {{ .Values.metrics.podUsage | default false | quote }}
{{- end }}
{{- if include "intel-gpu.servesDevicePlugin" . }}
SHARED_DEV_NUM: {{ int $devicePlugin.sharedDevNum | quote }}
ALLOCATION_POLICY: {{ quote $devicePlugin.allocationPolicy }}
MONITORING_MODE: {{ quote $devicePlugin.monitoringMode }}
ALLOW_IDS: {{ include "intel-gpu.pciIds" ($devicePlugin.allowIDs | default list) | quote }}
DENY_IDS: {{ include "intel-gpu.pciIds" ($devicePlugin.denyIDs | default list) | quote }}
{{- end }}
{{- end }}

{{/* A variable of the user's replaces ours, because server-side apply refuses a name that occurs twice. */}}
{{- define "intel-gpu.env" -}}
{{- $plugin := .Values.kubeletPlugin }}
{{- $ours := dict }}
{{- range $name, $value := include "intel-gpu.settings" . | fromYaml }}
{{- if $value }}{{ $_ := set $ours $name (dict "value" $value) }}{{ end }}
{{- end }}
{{- $_ := set $ours "NODE_NAME" (dict "valueFrom" (dict "fieldRef" (dict "fieldPath" "spec.nodeName"))) }}
{{- $rules := printf "metadata.annotations['%s']" (include "intel-gpu.rulesAnnotation" .) }}
{{- $_ = set $ours "GPU_RULES" (dict "valueFrom" (dict "fieldRef" (dict "fieldPath" $rules))) }}
{{- range $plugin.extraEnv }}{{ $_ = unset $ours .name }}{{ end }}
{{- $env := list }}
{{- range $name, $source := $ours }}{{ $env = append $env (set $source "name" $name) }}{{ end }}
{{- concat $env ($plugin.extraEnv | default list) | toYaml }}
{{- end }}

{{- define "intel-gpu.ports" }}
{{- if gt (int .Values.kubeletPlugin.healthcheckPort) 0 }}
- {name: healthcheck, containerPort: {{ int .Values.kubeletPlugin.healthcheckPort }}}
{{- end }}
{{- if .Values.metrics.enabled }}
- {name: metrics, containerPort: {{ int .Values.metrics.port }}}
{{- end }}
{{- end }}

{{/* Takes the port. */}}
{{- define "intel-gpu.probes" -}}
startupProbe:
  grpc: {port: {{ . }}, service: liveness}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 120
livenessProbe:
  grpc: {port: {{ . }}, service: liveness}
  periodSeconds: 30
  timeoutSeconds: 10
  # A plugin that hangs holds the lock until it is killed.
  terminationGracePeriodSeconds: 5
readinessProbe:
  grpc: {port: {{ . }}, service: readiness}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{/* Sysfs is not mounted below /sys, where the default AppArmor profile of containers forbids writes. */}}
{{- define "intel-gpu.mounts" -}}
{{- $plugin := .Values.kubeletPlugin -}}
- {name: plugins-registry, mountPath: {{ print (include "intel-gpu.kubeletRoot" .) "/plugins_registry" | quote }}}
- {name: plugin, mountPath: {{ include "intel-gpu.pluginDirectory" . | quote }}}
- {name: pod-resources, mountPath: {{ include "intel-gpu.podResourcesDirectory" . | quote }}, readOnly: true}
{{- if include "intel-gpu.servesDevicePlugin" . }}
- {name: device-plugins, mountPath: {{ include "intel-gpu.devicePluginDirectory" . }}}
{{- end }}
- {name: cdi, mountPath: {{ include "intel-gpu.cdiRoot" . | quote }}}
{{- with include "intel-gpu.separateIntelCdiRoot" . }}
- {name: intel-cdi, mountPath: {{ quote . }}}
{{- end }}
- {name: sysfs, mountPath: /sysfs{{ if not (include "intel-gpu.writesSysfs" .) }}, readOnly: true{{ end }}}
{{- if $plugin.enforceMemory }}
- {name: host-mounts, mountPath: /run/host-mounts, readOnly: true}
{{- end }}
{{- if $plugin.privileged }}
- {name: devfs, mountPath: /devfs, readOnly: true}
{{- end }}
{{- if $plugin.healthMonitoring.enabled }}
- {name: xpumd, mountPath: /run/xpumd, readOnly: true}
{{- end }}
{{- if include "intel-gpu.readsContainerLinks" . }}
- {name: container-logs, mountPath: /var/log/containers, readOnly: true}
{{- end }}
{{- if include "intel-gpu.readsPodUsage" . }}
- {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
{{- end }}
{{- end }}
