# shellcheck shell=bash
# Every value of values.yaml has an effect, a comment, an entry in the schema and a row in the chart's README.

tested=()
render
cp "$WORK/objects.json" "$WORK/defaults.json"

# effect KEY JSON FILTER WANTED [HELM FLAG]...: the filter gives WANTED with this value, and not without it.
effect() {
  local without=$WORK/defaults.json
  if (($# > 4)); then
    without=$WORK/without.json
    template "${@:5}" | as_json >"$without"
  fi
  [[ $(query "$3" "$without") != "$4" ]] || fail "the test of $1 also passes without that value"
  render --set-json "$1=$2" "${@:5}"
  shows "$3" "$4"
  tested+=("$1")
}

# refusal KEY JSON WORDS [HELM FLAG]...
refusal() {
  refuses "$3" --set-json "$1=$2" "${@:4}"
  tested+=("$1")
}

# Names
effect nameOverride '"gpus"' '[(.[], daemonset.spec.template).metadata.labels["app.kubernetes.io/name"]] | unique[]' gpus
effect fullnameOverride '"arc"' '[(daemonset, all("ClusterRole"), all("ClusterRoleBinding")).metadata.name]' \
  '["arc-kubelet-plugin","arc-role","arc-rolebinding"]'
shows 'all("ClusterRoleBinding").roleRef.name' arc-role
effect selectorLabelsOverride '{"app.kubernetes.io/name":"arc"}' daemonset.spec.selector.matchLabels \
  '{"app.kubernetes.io/name":"arc"}'
shows 'daemonset.spec.template.metadata.labels | [.app, .["app.kubernetes.io/name"]]' '[null,"arc"]'

# The image
version=$(<"$REPO/VERSION")
images='[(init, plugin).image] | unique[]'
effect image.repository '"registry.example/intel/"' "$images" "registry.example/intel/intel-gpu-resource-driver:$version"
effect image.name '"driver"' "$images" "localhost/driver:$version"
effect image.tag '"1.2@sha256:ab"' "$images" localhost/intel-gpu-resource-driver:1.2@sha256:ab
effect image.tag 20260101 "$images" localhost/intel-gpu-resource-driver:20260101
effect image.digest '"sha256:ab"' "$images" "localhost/intel-gpu-resource-driver:$version@sha256:ab"
effect image.pullPolicy '"Always"' '[(init, plugin).imagePullPolicy]' '["Always","Always"]'
effect imagePullSecrets '[{"name":"login"}]' pod.imagePullSecrets '[{"name":"login"}]'

# The service account
effect serviceAccount.create false '[all("ServiceAccount")]' '[]'
shows '[pod.serviceAccountName, all("ClusterRoleBinding").subjects[].name]' '["intel-gpu-sa","intel-gpu-sa"]'
effect serviceAccount.name '"arc"' \
  '[all("ServiceAccount").metadata.name, pod.serviceAccountName, all("ClusterRoleBinding").subjects[].name]' \
  '["arc","arc","arc"]'
shows 'all("ValidatingAdmissionPolicy").spec.matchConditions[].expression' \
  'request.userInfo.username == "system:serviceaccount:gpus:arc"'
effect serviceAccount.annotations '{"a":"b"}' 'all("ServiceAccount").metadata.annotations' '{"a":"b"}'
effect serviceAccount.automount false '[(all("ServiceAccount"), pod).automountServiceAccountToken]' '[false,true]'

# Directories. cdi.sh has the combinations of the first two.
effect cdi.staticPath '"/var/cdi"' 'setting("INTEL_CDI_ROOT")' /var/cdi
effect cdi.dynamicPath '"/var/cdi"' 'setting("CDI_ROOT")' /var/cdi
effect kubeletPlugin.kubeletRoot '"/k0s/"' '[setting("KUBELET_ROOT"), (init | variable("KUBELET_ROOT"))]' '["/k0s","/k0s"]'
shows 'mounts(plugin)[0, 1, 2], mounts(init)[0]' '/k0s/plugins_registry:/k0s/plugins_registry
/k0s/plugins/gpu.intel.com:/k0s/plugins/gpu.intel.com
/k0s/pod-resources:/k0s/pod-resources:ro
/k0s/plugins/gpu.intel.com:/k0s/plugins/gpu.intel.com'

# Privilege
effect kubeletPlugin.privileged true plugin.securityContext \
  '{"privileged":true,"readOnlyRootFilesystem":true,"runAsUser":0}' --set kubeletPlugin.initContainer.enabled=false
shows '(mounts(plugin)[] | select(contains("dev"))), (plugin | variable("DEVFS_ROOT"))' $'/dev:/devfs:ro\n/devfs'
effect kubeletPlugin.initContainer.enabled false '[pod.initContainers, (host_paths | index("/dev"))]' '[null,null]'
effect kubeletPlugin.seLinuxOptions '{"type":"gpu_t"}' pod.securityContext '{"seLinuxOptions":{"type":"gpu_t"}}' \
  --set openshift.enabled=true

# Flags and environment
effect kubeletPlugin.healthMonitoring.enabled false '[flag("health-monitoring"), (host_paths | index("/run/xpumd"))]' \
  '["false",null]'
effect kubeletPlugin.healthMonitoring.ignoreHealthWarning false 'flag("ignore-health-warning")' false
effect kubeletPlugin.evictUnhealthy true 'setting("EVICT_UNHEALTHY")' true
effect kubeletPlugin.autoRecover true 'setting("AUTO_RECOVER")' true
effect kubeletPlugin.enforceMemory true 'setting("ENFORCE_MEMORY")' true
effect kubeletPlugin.manageBinding.enabled false '[flag("manage-binding"), setting("MANAGE_BINDING")]' '["false","false"]'
ports='[flag("healthcheck-port"), (plugin | (.ports | map(select(.name == "healthcheck"))[0].containerPort),
  (.startupProbe, .livenessProbe, .readinessProbe).grpc.port)]'
effect kubeletPlugin.healthcheckPort 8081 "$ports" '["8081",8081,8081,8081,8081]'
effect kubeletPlugin.healthcheckPort -1 "$ports" '["-1",null,null,null,null]'
effect kubeletPlugin.healthcheckPort 0 "$ports" '["-1",null,null,null,null]'
effect kubeletPlugin.extraArgs '["-v","4"]' 'plugin.args[-2:]' '["-v","4"]'
effect kubeletPlugin.extraEnv '[{"name":"V","value":"4"},{"name":"SYSFS_ROOT","value":"/sys"}]' \
  '[plugin | variable("V"), variable("SYSFS_ROOT")]' '["4","/sys"]'

# Sharing and links. rules.sh has more on the rules.
effect kubeletPlugin.consumableShares '"memory"' 'setting("CONSUMABLE_SHARES")' memory
effect kubeletPlugin.consumableShares 10000 'setting("CONSUMABLE_SHARES")' 10000
effect kubeletPlugin.replicas 3 'setting("REPLICAS")' 3
effect kubeletPlugin.placement '"pack"' 'setting("PLACEMENT")' pack
effect kubeletPlugin.renderD128 true 'setting("RENDER_D128")' true
effect kubeletPlugin.bypath '"all"' 'setting("BYPATH")' all
effect gpus '[{"exclude":true}]' rules '[{"exclude":true}]'

# The pod
effect kubeletPlugin.resources '{"limits":{"memory":"64Mi"}}' '[(init, plugin).resources.limits.memory]' '["64Mi","64Mi"]'
effect kubeletPlugin.priorityClassName '"high"' pod.priorityClassName high
effect kubeletPlugin.priorityClassName '""' pod.priorityClassName null
effect kubeletPlugin.podAnnotations '{"a":"b"}' daemonset.spec.template.metadata.annotations \
  '{"a":"b","gpu.intel.com/rules":"[]","kubectl.kubernetes.io/default-container":"kubelet-plugin"}'
effect kubeletPlugin.podLabels '{"a":"b"}' 'daemonset.spec.template.metadata.labels | [.a, .app]' '["b","intel-gpu-resource-driver"]'
effect kubeletPlugin.updateStrategy '{"type":"OnDelete"}' daemonset.spec.updateStrategy '{"type":"OnDelete"}'
effect kubeletPlugin.nodeSelector '{"gpu":"true"}' pod.nodeSelector '{"gpu":"true"}'
affinity='{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"preference":{},"weight":1}]}}'
effect kubeletPlugin.affinity "$affinity" pod.affinity "$affinity"
effect kubeletPlugin.tolerations '[{"operator":"Exists"}]' pod.tolerations '[{"operator":"Exists"}]'

# Device classes
for class in integrated discrete shared exclusive vfio; do
  effect "deviceClasses.$class.enabled" false "[all(\"DeviceClass\").metadata.name] | [length, index(\"gpu-$class.intel.com\")]" '[5,null]'
  shows 'all("DeviceClass").metadata.annotations // empty | .[]' "gpu-$class.intel.com"
done

# Extended resources. routes.sh has more on these and on the device plugin.
effect enableDRAExtendedResources true extended '[["gpu.intel.com","intel.com/gpu"]]'
effect extendedResourceName '"gpu.intel.com/i915"' extended \
  '[["gpu.intel.com","gpu.intel.com/i915"]]' --set enableDRAExtendedResources=true
effect extendedResources.enabled true 'extended | map(last)' '["gpu.intel.com/i915","gpu.intel.com/xe"]'
effect extendedResources.extra '[{"name":"a.example/b","selector":"true"}]' extended '[["extended-b.a.example","a.example/b"]]'

# The device plugin
on=--set=devicePlugin.enabled=true
effect dra.enabled false 'setting("DRA_ENABLED")' false "$on"
effect devicePlugin.enabled true 'setting("DEVICE_PLUGIN")' true
effect devicePlugin.sharedDevNum 1000 'setting("SHARED_DEV_NUM")' 1000 "$on"
effect devicePlugin.allocationPolicy '"packed"' 'setting("ALLOCATION_POLICY")' packed "$on"
effect devicePlugin.enableMonitoring true 'setting("ENABLE_MONITORING")' true
effect devicePlugin.monitoringMode '"split"' 'setting("MONITORING_MODE")' split --set devicePlugin.enableMonitoring=true
effect devicePlugin.allowIDs '["0x56a0"]' 'setting("ALLOW_IDS")' 0x56a0 "$on"
effect devicePlugin.denyIDs '["4680"]' 'setting("DENY_IDS")' 4680 "$on"

# Node Feature Discovery
effect nodeFeatureRules.enabled true pod.nodeSelector '{"intel.feature.node.kubernetes.io/gpu":"true","zone":"a"}' \
  --set kubeletPlugin.nodeSelector.zone=a
shows '[all("NodeFeatureRule").metadata.name]' '["intel-gpu-device-rule","intel-gpu-platform-labeling"]'
shows '[all("NodeFeatureRule").spec.rules[0]][0] | .labels, [.matchAny[].matchFeatures[].matchExpressions | keys[]]' \
  $'{"intel.feature.node.kubernetes.io/gpu":"true"}\n["i915","i915","xe","xe"]'
shows '[all("NodeFeatureRule").spec.rules[] | select(.matchFeatures[0].matchExpressions.device.value | index("56a0"))]
  | .[].labels' '{"gpu.intel.com/family":"A_Series"}'

# OpenShift
scc='all("SecurityContextConstraints")'
effect openshift.enabled true "$scc | [.users[], .allowHostDirVolumePlugin, .allowPrivilegedContainer]" \
  '["system:serviceaccount:gpus:intel-gpu-sa",true,true]'
shows pod.securityContext '{"seLinuxOptions":{"type":"spc_t"}}'
effect openshift.sccName '"arc"' "$scc.metadata.name" arc --set openshift.enabled=true
effect kubeletPlugin.initContainer.enabled false "$scc.allowPrivilegedContainer" false --set openshift.enabled=true
refusal openshift.version '"4.20"' 'openshift.version: *4.21 or later' --set openshift.enabled=true

# Metrics. metrics.sh has more on these.
port='[setting("METRICS_PORT"), (plugin.ports[] | select(.name == "metrics").containerPort)]'
effect metrics.enabled false "$port" '[null]'
effect metrics.port 9400 "$port" '["9400",9400]'
effect metrics.engines true '[setting("METRICS_ENGINES"), plugin.securityContext.capabilities.add, pod.hostPID]' \
  '["true",["PERFMON"],null]'
effect metrics.podUsage true '[setting("METRICS_POD_USAGE"), plugin.securityContext.capabilities.add, pod.hostPID]' \
  '["true",["SYS_PTRACE"],true]'
effect metrics.podUsage true 'mounts(plugin)[-1]' /var/log/pods:/var/log/pods:ro "$on" --set dra.enabled=false
for part in podMonitor=PodMonitor alerts=PrometheusRule dashboard=ConfigMap; do
  key=metrics.${part%=*} metadata="all(\"${part#*=}\").metadata"
  effect "$key.enabled" true "$metadata.namespace" gpus
  effect "$key.labels" '{"release":"a"}' "$metadata.labels.release" a --set "$key.enabled=true"
done
effect metrics.podMonitor.interval '"1m"' 'all("PodMonitor").spec.podMetricsEndpoints[].interval' 1m \
  --set metrics.podMonitor.enabled=true
effect metrics.dashboard.namespace '"grafana"' 'all("ConfigMap").metadata.namespace' grafana \
  --set metrics.dashboard.enabled=true
key=metrics.dashboard.grafanaOperator dashboard='all("GrafanaDashboard")'
effect "$key.enabled" true "$dashboard.metadata.namespace" gpus
selector='{"matchExpressions":[{"key":"a","operator":"Exists"}],"matchLabels":{"b":"c"}}'
effect "$key.instanceSelector" "$selector" "$dashboard.spec.instanceSelector" "$selector" --set "$key.enabled=true"
effect "$key.allowCrossNamespaceImport" false "$dashboard.spec.allowCrossNamespaceImport" false --set "$key.enabled=true"
effect "$key.folder" '"Nodes: GPUs"' "$dashboard.spec.folder" 'Nodes: GPUs' --set "$key.enabled=true"

# The NetworkPolicy. network.sh has more on it.
policy='all("NetworkPolicy")' peers='[{"ipBlock":{"cidr":"192.0.2.0/28"}}]'
effect networkPolicy.enabled true "$policy.metadata.namespace" gpus
effect networkPolicy.scrapers "$peers" "$policy.spec.ingress[1].from" "$peers" --set networkPolicy.enabled=true
rule='{"ports":[{"port":6443}],"to":'$peers'}'
effect networkPolicy.apiServer "$rule" "$policy.spec.egress" "[$rule]" --set networkPolicy.enabled=true

# Subcharts of Intel's
refusal nfd.enabled true 'remove nfd.enabled, and set nodeFeatureRules.enabled=true'
refusal xpumdEnabled true 'Remove xpumdEnabled'

# A value is a scalar, a list or an empty map; or `resources`, which is passed on as a whole. Helm drops a null.
defaults=$(evaluate .Values)
keys=$(jq -r '.kubeletPlugin.resources = {} | .kubeletPlugin.manageBinding.enabled //= null | def keys_below:
  if type == "object" and length > 0 then to_entries[] | [.key] + (.value | keys_below) else [] end;
  keys_below | join(".")' <<<"$defaults")
expect "the values without a test" "" comm -23 <(sort <<<"$keys") <(printf '%s\n' "${tested[@]}" | sort -u)

expect "the values that the chart's README lacks" "" comm -23 <(sort <<<"$keys") <(grep -oP '^\| .\K[\w.]+' "$CHART/README.md" | sort)

# shellcheck disable=SC2016 # jq and awk expand these
{
  expect "the values that the schema lacks" "" jq -r --arg keys "$keys" '. as $schema | ($keys | split("\n")[]) as $key
    | reduce ($key | split(".")[]) as $part (.; ($schema.definitions[.["$ref"] // "" | ltrimstr("#/definitions/")] // .)
      | .properties[$part])
    | select(. == null) | $key' "$CHART/values.schema.json"
  expect "the values without a comment" "" awk '
    /^ *[A-Za-z]+: ./ && last !~ /^ *(#|resources:)/ { print } { last = $0 }' "$CHART/values.yaml"
}
