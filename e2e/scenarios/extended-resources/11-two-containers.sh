# shellcheck shell=bash
# The scheduler makes one claim for all containers of a pod. Each still has the links of its own GPU, and of no other.
use_machine igpu-b580
use_rules extended-resources

apply <<YAML
apiVersion: v1
kind: Pod
metadata: {name: app, namespace: $NAMESPACE}
spec:
  containers:
    - {name: video, image: "$POD_IMAGE", resources: {limits: {gpu.intel.com/i915: 1}}}
    - {name: detector, image: "$POD_IMAGE", resources: {limits: {gpu.intel.com/xe: 1}}}
YAML
wait_for_pods app
in_pod() { kubectl exec app --container "$1" -- "${@:2}"; }
expect "the links in container video" "$(links_for "$IGPU")" links_in video
expect "the links in container detector" "$(links_for "$CARD")" links_in detector
