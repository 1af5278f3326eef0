# shellcheck shell=bash
# The chart and the manifests pin the image that was built, and the plugin pulled from the registry serves a pod.
use_machine igpu-a770

image=$RELEASED/intel-gpu-resource-driver
pinned=$image:$(released_version)@$(built_digest)
expect "the chart's images" "$pinned" plugin_pod '[.spec | .initContainers[], .containers[] | .image] | unique[]'
expect "the image that runs" "$image@$(built_digest)" plugin_status .imageID
expect "the containers of the manifests that pin it" 2 \
  grep -cF "image: \"$pinned\"" "$NODE_DIR/package/deploy/manifests/daemonset.yaml"
(cd "$NODE_DIR/package" && sha256sum --check --quiet SHA256SUMS)

start_pods whole-gpu app
expect_own_nodes app
