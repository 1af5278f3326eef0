# The label app.kubernetes.io/name of all objects. Empty means intel-gpu-resource-driver.
nameOverride: ""
# The start of the names of the DaemonSet, the ClusterRole and its binding. Empty means intel-gpu-resource-driver.
fullnameOverride: ""
# The DaemonSet's selector, in place of `app: intel-gpu-resource-driver`. It cannot change once the DaemonSet exists.
selectorLabelsOverride: {}

# The image is repository/name:tag. The default names the one in build/image.tar.
image:
  # The registry and the path in it. Intel's registry is refused, because it holds Intel's driver.
  repository: localhost
  # The last part of the image's path.
  name: intel-gpu-resource-driver
  # Empty means the chart's appVersion. A digest may follow, as in 0.2.0@sha256:...
  tag: ""
  # Pins the image, as in sha256:...
  digest: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# Secrets for pulling the image, as in [{name: registry-login}].
imagePullSecrets: []

serviceAccount:
  # Whether the chart makes the account. The role and the admission policy apply to it either way.
  create: true
  # The account that the plugin runs as. Empty means intel-gpu-sa.
  name: ""
  # Annotations of the account.
  annotations: {}
  # The account's automountServiceAccountToken. The plugin's own pod gets its token with DRA or autoRecover.
  automount: true

# Specs go to dynamicPath if you move it, else to staticPath if you move that, else to /var/run/cdi.
# The container runtime must read that directory.
cdi:
  # The host directory where Intel's driver left its specs, /etc/cdi unless you moved it. Mounted only if set.
  staticPath: ""
  # The host directory for specs that are written at run time.
  dynamicPath: /var/run/cdi

# Rules for single GPUs, at most 64. The first that matches a GPU applies; without one, the values under kubeletPlugin do.
# A rule matches on pciId, pciAddress, model, driver, kind, type or nodeName, each a value or a list. For example:
#   - {match: {kind: integrated}, replicas: 3}
#   - {match: {model: B580}, consumableShares: memory, defaultMemory: 1Gi}
#   - {match: {pciId: "0x56a5", nodeName: [desk-1, desk-2]}, exclude: true}
#   - {match: {kind: discrete}, api: dra}
#   - {match: {pciId: "0xe211", type: gpu}, vfs: 4}
#   - {match: {pciAddress: "0000:04:00.0"}, vfs: [{memory: 8Gi, timeSlice: 20ms}, {memory: 4Gi}, {}]}
#   - {match: {type: vf}, vfio: allow}
#   - {match: {pciAddress: "0000:03:00.0"}, vfio: always}
#   - {match: {model: A770}, powerLimit: 120W, maxFrequency: 1.8GHz}
# vfs is a number, or a list of 1 to 255 VFs, each with an optional memory and timeSlice (1ms to 100000ms).
# powerLimit is in W, and maxFrequency in MHz or GHz. Both make the host's sysfs writable, and neither allows VFIO.
gpus: []

dra:
  # Serves claims. Without it the chart has no device classes, and the plugin has a token and a role only for autoRecover.
  enabled: true

# The classes beside gpu.intel.com. A ResourceQuota counts each class apart, so turn off those that you do not need.
deviceClasses:
  integrated:
    # Makes gpu-integrated.intel.com.
    enabled: true
  discrete:
    # Makes gpu-discrete.intel.com.
    enabled: true
  shared:
    # Makes gpu-shared.intel.com.
    enabled: true
  exclusive:
    # Makes gpu-exclusive.intel.com.
    enabled: true
  vfio:
    # Makes gpu-vfio.intel.com. By default it selects only GPUs that you have bound to VFIO.
    enabled: true

# Names under resources.limits, served through DRA. They need the feature gate DRAExtendedResource, which is on from 1.36.
extendedResources:
  # Adds classes for gpu.intel.com/i915 and gpu.intel.com/xe. It cannot go with devicePlugin.enabled.
  enabled: false
  # More names, with or without those two, each for the GPUs that a CEL expression selects. For example:
  #   - {name: gpu.intel.com/a770, selector: 'device.attributes["gpu.intel.com"].pciId == "0x56a0"'}
  extra: []

# Names under resources.limits, served through the kubelet's device plugin API. They need no feature gate.
devicePlugin:
  # Serves gpu.intel.com/i915 and gpu.intel.com/xe. It takes the GPUs from DRA, unless a rule says `api: dra`.
  enabled: false
  # How many containers a GPU takes, up to 1000.
  sharedDevNum: 1
  # Which GPU a container gets: none (any free one), balanced (the least used) or packed (one is filled first).
  allocationPolicy: none
  # Serves a resource that gives an exporter every GPU and uses none up. It works without `enabled` too.
  enableMonitoring: false
  # That resource's name: single (gpu.intel.com/monitoring) or split (i915_monitoring and xe_monitoring).
  monitoringMode: single
  # The only PCI ids that the device plugin takes, as in ["0x56a0"]. Empty means all. Other GPUs go to DRA.
  allowIDs: []
  # PCI ids that the device plugin leaves to DRA.
  denyIDs: []

kubeletPlugin:
  # How many claims each GPU takes, up to 64. It is published as that many devices, so this needs no feature gate.
  replicas: 1
  # Which of several shared GPUs a claim gets: spread (the least used) or pack (the most used).
  placement: spread
  # Instead of replicas, how many claims a GPU takes: disabled (one), unlimited, a number up to 10000, or memory (as many
  # as fit in it). Needs the feature gate DRAConsumableCapacity, which is on from 1.36.
  # Without enforceMemory, shares only guide the scheduler.
  consumableShares: disabled
  # Has the kernel's dmem controller hold each container to the GPU memory that its claims booked, through a hook that the
  # container runtime runs as root. Where a node cannot do that, the GPU's attribute memoryEnforced is false and pods still start.
  enforceMemory: false
  # The links in a container's /dev/dri/by-path: container (to the GPUs of all its claims), single (of one claim),
  # all (of the node) or none.
  bypath: container
  # Gives a container that has one GPU its render node also as /dev/dri/renderD128, for images that assume that name.
  renderD128: false
  # The kubelet's --root-dir.
  kubeletRoot: /var/lib/kubelet
  # Runs the plugin privileged and with the host's /dev, so that it can ask each GPU for its memory at any time.
  privileged: false
  initContainer:
    # Runs a privileged container once, before the plugin, that asks each GPU for its memory.
    # It also restores the GPUs' own limits once no rule has powerLimit or maxFrequency.
    enabled: true
  # The pod's seLinuxOptions. Where SELinux is enforced, writing to the host's directories takes {type: spc_t}.
  seLinuxOptions: {}
  healthMonitoring:
    # Sets --health-monitoring, and mounts the host's /run/xpumd. The plugin also runs without xpumd.
    enabled: true
    # Sets --ignore-health-warning.
    ignoreHealthWarning: true
  # Evicts the pods whose claims have a GPU with a fault. Needs the feature gate DRADeviceTaints, which is on from 1.36.
  evictUnhealthy: false
  # Repairs a wedged GPU: deletes its pods, waits until nothing has it open, and rebinds or resets it. Gives the plugin a
  # writable sysfs, the host's PID namespace, CAP_SYS_PTRACE, no AppArmor profile, and the right to delete its node's GPU pods.
  autoRecover: false
  manageBinding:
    # True lets a claim move any GPU to VFIO, and false forbids all rebinding, VFs and limits. Null leaves it to the rules.
    # The host's sysfs is writable only if this or autoRecover is true, or a rule has `vfs`, `vfio: allow`, `vfio: always`,
    # `powerLimit` or `maxFrequency`.
    enabled: null
  # The TCP port that the probes call. -1 turns them off, and then a rollout no longer stops at a broken release.
  healthcheckPort: 51516
  # More flags for the plugin, as in [-v=4]. They override the chart's flags and variables.
  extraArgs: []
  # More variables for the plugin, as in [{name: LOGGING_FORMAT, value: json}]. They replace the chart's own.
  extraEnv: []
  # Requests and limits, for the plugin and the init container.
  resources:
    requests: {cpu: 10m, memory: 24Mi}
  # The pod's priority class. No pod with a GPU can start or end without the plugin. Empty means none.
  priorityClassName: system-node-critical
  # Annotations of the pod.
  podAnnotations: {}
  # More labels of the pod. They cannot change a label of the DaemonSet's selector.
  podLabels: {}
  # The DaemonSet's update strategy. Empty starts the new pod beside the old one, on one node at a time.
  updateStrategy: {}
  # Labels that a node must have to get the plugin.
  nodeSelector: {}
  # The pod's affinity.
  affinity: {}
  # The pod's tolerations. A list of yours replaces this one.
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/gpu, operator: Exists, effect: NoSchedule}

metrics:
  # Serves Prometheus metrics at /metrics, without authentication. The other values of this section need it.
  enabled: true
  # The TCP port, in the pod's own network.
  port: 9100
  # Adds engine utilisation and the power of an integrated GPU. Gives the plugin CAP_PERFMON.
  # Before Linux 6.16, engine utilisation also needs podUsage.
  engines: false
  # Adds engine time and GPU memory by pod. Gives the plugin the host's PID namespace, CAP_SYS_PTRACE and /var/log/pods.
  podUsage: false
  podMonitor:
    # Adds a PodMonitor for a Prometheus Operator that you have installed.
    enabled: false
    # The time between scrapes.
    interval: 30s
    # More labels, for the podMonitorSelector of your Prometheus.
    labels: {}
  alerts:
    # Adds a PrometheusRule with the alerts of files/alerts.yaml.
    enabled: false
    # More labels, for the ruleSelector of your Prometheus.
    labels: {}
  dashboard:
    # Adds a ConfigMap with files/dashboard.json, labelled grafana_dashboard=1 for Grafana's sidecar.
    enabled: false
    # The namespace of the ConfigMap and the GrafanaDashboard. Empty means that of the release.
    namespace: ""
    # More labels for both, for a sidecar or an operator that looks for them.
    labels: {}
    grafanaOperator:
      # Adds a GrafanaDashboard for a grafana-operator that you have installed. It does not need the ConfigMap.
      enabled: false
      # The Grafanas that get it, as in {matchLabels: {dashboards: grafana}}. Empty means all.
      # To change it, delete the GrafanaDashboard before you upgrade.
      instanceSelector: {}
      # Lets Grafanas in other namespaces have it. To turn it off, delete the GrafanaDashboard before you upgrade.
      allowCrossNamespaceImport: true
      # The folder in Grafana. Empty means one named after the GrafanaDashboard's namespace.
      folder: ""

networkPolicy:
  # Adds a NetworkPolicy for the plugin's pods. It admits the probes and the scrapers, and lets the plugin call the API server.
  enabled: false
  # The NetworkPolicy peers that may connect to the metrics port. Empty means none. For example:
  #   - {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}
  scrapers: []
  # The egress rule for the API server's endpoints, as in {to: [{ipBlock: {cidr: 192.0.2.0/28}}], ports: [{port: 6443}]}.
  # Empty allows every address and port.
  apiServer: {}

# Lets a pod ask for a GPU under resources.limits, without a claim. Needs the feature gate DRAExtendedResource.
enableDRAExtendedResources: false
# The name of that resource.
extendedResourceName: intel.com/gpu

nodeFeatureRules:
  # Adds rules for a Node Feature Discovery that you have installed, and runs the plugin only on nodes with a GPU.
  enabled: false

openshift:
  # Adds SecurityContextConstraints for the plugin, and makes {type: spc_t} the default of seLinuxOptions.
  enabled: false
  # Your OpenShift version, in quotes. With DRA, one before 4.21 is refused, because it lacks resource.k8s.io/v1.
  version: "4.21"
  # The name of the SecurityContextConstraints.
  sccName: intel-gpu-resource-driver

nfd:
  # True is refused: this chart does not install Node Feature Discovery.
  enabled: false
# True is refused: this chart does not install xpumd.
xpumdEnabled: false
