# shellcheck shell=bash
# With the chart's value, a container's only GPU is also renderD128, and any user can open it. With two it is not.
use_machine three-gpus
use_rules replicas --set kubeletPlugin.renderD128=true

apply <<YAML
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: both-cards}
spec:
  spec:
    devices:
      requests:
        - {name: a, exactly: {deviceClassName: gpu-discrete.intel.com, selectors: [{cel: {expression: 'device.attributes["gpu.intel.com"].driver == "i915"'}}]}}
        - {name: b, exactly: {deviceClassName: gpu-discrete.intel.com, selectors: [{cel: {expression: 'device.attributes["gpu.intel.com"].driver == "xe"'}}]}}
YAML
RUN_AS=1000 start_pods discrete one
start_pods both-cards two
render=$(drm_nodes "$CARD" | grep -o 'renderD[^ ]*')
expect "the nodes in pod one" "$(tr ' ' '\n' <<<"$(drm_nodes "$CARD") /dev/dri/renderD128=${render#*=}" | sorted_words)" \
  nodes_in one
expect "access to renderD128" allowed access_in one "/dev/dri/renderD128=${render#*=}"
read -ra gpus <<<"$(gpus_of two)"
expect "the nodes in pod two" "$(drm_nodes "${gpus[@]}")" nodes_in two
