apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Only the node's own network namespace reaches this kubelet.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
enforceNodeAllocatable: []
failSwapOn: false
failCgroupV1: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
clusterDNS: [10.96.0.10] # nothing listens there; it only quiets a warning on every pod
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
volumePluginDir: /run/real-node/volume-plugins
