# shellcheck shell=bash
# The rules are installed, and the plugin waits for their label. The test stands in for Node Feature Discovery.
use_machine igpu-b580
label=intel.feature.node.kubernetes.io/gpu

# The definition stays, because Helm needs it to remove the rules at the next upgrade.
apply <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturerules.nfd.k8s-sigs.io
spec:
  group: nfd.k8s-sigs.io
  scope: Cluster
  names: {kind: NodeFeatureRule, plural: nodefeaturerules}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
YAML
rules=/apis/nfd.k8s-sigs.io/v1alpha1/nodefeaturerules
wait_for "the definition" api_get "$rules"

install_chart --reset-values --values "$VALUES/nfd-rules.yaml"
expect "the rules" $'intel-gpu-device-rule\nintel-gpu-platform-labeling' api_query "$rules" '.items[].metadata.name'
expect_no_plugin

kubectl label node "$NODE_NAME" "$label=true" >/dev/null
expect_soon "the node of the plugin's pod" "$NODE_NAME" plugin_pod .spec.nodeName
kubectl label node "$NODE_NAME" "$label-" >/dev/null
