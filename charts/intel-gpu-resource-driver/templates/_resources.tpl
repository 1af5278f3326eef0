{{/* The names that pods ask for under resources.limits, and the route that serves each. */}}

{{/* Not empty if the plugin serves the device plugin API. */}}
{{- define "intel-gpu.servesDevicePlugin" -}}
{{ if or .Values.devicePlugin.enabled .Values.devicePlugin.enableMonitoring }}true{{ end }}
{{- end }}

{{/* A JSON list of {name, selector, value}, one for each class of extendedResources. */}}
{{- define "intel-gpu.extendedResources" }}
{{- $resources := list }}
{{- if .Values.extendedResources.enabled }}
{{- range list "i915" "xe" }}
{{- $selector := printf `device.attributes["gpu.intel.com"].?driver.orValue("") == %q` . }}
{{- $resources = append $resources (dict "name" (print "gpu.intel.com/" .) "selector" $selector "value" "extendedResources.enabled") }}
{{- end }}
{{- end }}
{{- range .Values.extendedResources.extra }}
{{- $resources = append $resources (dict "name" .name "selector" .selector "value" "extendedResources.extra") }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{/* Takes a resource's name. That may hold what an object's name may not; a hash then keeps two such names apart. */}}
{{- define "intel-gpu.extendedClassName" }}
{{- $plain := regexReplaceAll "[^a-z0-9-]" (lower (base .)) "-" }}
{{- if ne $plain (base .) }}{{ $plain = print $plain "-" (sha256sum . | trunc 6) }}{{ end -}}
extended-{{ $plain }}.{{ dir . }}
{{- end }}

{{/* Takes allowIDs or denyIDs, and gives them with commas. Helm has read an unquoted 0x56a5 as a number. */}}
{{- define "intel-gpu.pciIds" }}
{{- $ids := list }}
{{- range ternary . (list .) (kindIs "slice" .) | compact }}
{{- $ids = append $ids (ternary . (printf "0x%04x" (int .)) (kindIs "string" .)) }}
{{- end }}
{{- join "," $ids }}
{{- end }}

{{/* One line for each mistake in the choice of routes. */}}
{{- define "intel-gpu.routeMistakes" }}
{{- $plugin := .Values.devicePlugin }}
{{- if not (or .Values.dra.enabled (include "intel-gpu.servesDevicePlugin" .)) }}
dra.enabled: without it nothing is turned on. Set devicePlugin.enabled=true, or leave DRA on.
{{- end }}

{{- $resources := include "intel-gpu.extendedResources" . | fromJsonArray }}
{{- if .Values.enableDRAExtendedResources }}
{{- $resources = append $resources (dict "name" .Values.extendedResourceName "value" "extendedResourceName") }}
{{- end }}
{{- if and $resources (not .Values.dra.enabled) }}
dra.enabled: extendedResources and enableDRAExtendedResources work through DRA. Remove them, or leave DRA on.
{{- end }}

{{- $served := dict }}
{{- if $plugin.enabled }}
{{- range list "i915" "xe" }}{{ $_ := set $served (print "gpu.intel.com/" .) "devicePlugin.enabled" }}{{ end }}
{{- end }}
{{- if $plugin.enableMonitoring }}
{{- range ternary (list "i915_monitoring" "xe_monitoring") (list "monitoring") (eq $plugin.monitoringMode "split") }}
{{- $_ := set $served (print "gpu.intel.com/" .) "devicePlugin.enableMonitoring" }}
{{- end }}
{{- end }}
{{- range $resource := $resources }}
{{- with get $served (toString $resource.name) }}
{{ $resource.value }}: {{ $resource.name }} is already served by {{ . }}. A name can have only one route and one class.
{{- end }}
{{- $_ := set $served (toString $resource.name) $resource.value }}
{{- end }}

{{- range $key := list "allowIDs" "denyIDs" }}
{{- $ids := get $plugin $key | default list }}
{{- range ternary $ids (list $ids) (kindIs "slice" $ids) }}
{{- if and (not (kindIs "string" .)) (lt (int .) 10000) }}
devicePlugin.{{ $key }}: an id was read as the number {{ int . }}, which is ambiguous. Quote it, as in "0x4680".
{{- end }}
{{- end }}
{{- end }}
{{- end }}
