# shellcheck shell=bash
# With its default values the chart has Intel's names and the least privilege, and needs nothing under /etc.

helm lint --quiet --strict --kube-version 1.34.0 "$CHART"
render

shows '[.[] | "\(.kind) \(.metadata.name)"] | sort[]' 'ClusterRole intel-gpu-resource-driver-role
ClusterRoleBinding intel-gpu-resource-driver-rolebinding
DaemonSet intel-gpu-resource-driver-kubelet-plugin
DeviceClass gpu-discrete.intel.com
DeviceClass gpu-exclusive.intel.com
DeviceClass gpu-integrated.intel.com
DeviceClass gpu-shared.intel.com
DeviceClass gpu-vfio.intel.com
DeviceClass gpu.intel.com
ServiceAccount intel-gpu-sa
ValidatingAdmissionPolicy resourceslices-policy-dra-kubelet-plugin-gpu
ValidatingAdmissionPolicyBinding resourceslices-policy-dra-kubelet-plugin-gpu'
shows '[daemonset.spec.selector, plugin.name]' '[{"matchLabels":{"app":"intel-gpu-resource-driver"}},"kubelet-plugin"]'
shows '[(daemonset, all("ServiceAccount")).metadata.namespace, all("ClusterRoleBinding").subjects[].namespace]' \
  '["gpus","gpus","gpus"]'
shows 'plugin | [.image, .imagePullPolicy]' "[\"localhost/intel-gpu-resource-driver:$(<"$REPO/VERSION")\",\"IfNotPresent\"]"
shows 'pod | [.priorityClassName, .enableServiceLinks, .tolerations[0].key]' \
  '["system-node-critical",false,"CriticalAddonsOnly"]'
shows 'daemonset.spec.updateStrategy.rollingUpdate' '{"maxSurge":1,"maxUnavailable":0}'

shows 'plugin.securityContext | [.privileged, .allowPrivilegeEscalation, .capabilities, .readOnlyRootFilesystem]' \
  '[false,false,{"drop":["ALL"]},true]'
shows 'mounts(plugin)[]' '/var/lib/kubelet/plugins_registry:/var/lib/kubelet/plugins_registry
/var/lib/kubelet/plugins/gpu.intel.com:/var/lib/kubelet/plugins/gpu.intel.com
/var/lib/kubelet/pod-resources:/var/lib/kubelet/pod-resources:ro
/var/run/cdi:/var/run/cdi
/sys:/sysfs:ro
/run/xpumd:/run/xpumd:ro
/var/log/containers:/var/log/containers:ro'
# All else is in variables, which `kubectl exec` passes on.
shows '[plugin.args[] | sub("=.*"; "")]' '["--healthcheck-port","--health-monitoring","--ignore-health-warning"]'
shows 'mounts(init)[]' '/var/lib/kubelet/plugins/gpu.intel.com:/var/lib/kubelet/plugins/gpu.intel.com
/sys:/sysfs:ro
/dev:/devfs:ro'
shows 'host_paths | map(select(startswith("/etc")))' '[]'
shows 'all("ClusterRole").rules[] | .resources + .verbs | join(" ")' 'nodes get
resourceclaims get
resourceslices list watch create update delete
events create
deviceclasses get'
shows '[setting("EVICT_UNHEALTHY", "MANAGE_BINDING", "AUTO_RECOVER", "ENFORCE_MEMORY")]' '["false",null,null,null]'
shows 'daemonset.spec.template.metadata.annotations["kubectl.kubernetes.io/default-container"]' kubelet-plugin

# A key with nothing after it is null, and takes the default away.
render --set-json 'kubeletPlugin={"tolerations":null,"nodeSelector":null,"resources":null,"priorityClassName":null,
  "extraArgs":null,"extraEnv":null,"privileged":null,"manageBinding":null,"autoRecover":null,"enforceMemory":null}' \
  --set-json 'cdi.dynamicPath=null,nfd=null,metrics.dashboard.grafanaOperator=null'
shows '[pod.tolerations, plugin.resources, plugin.securityContext.privileged, setting("CDI_ROOT")]' \
  '[null,null,false,"/var/run/cdi"]'
