# shellcheck shell=bash
# The plugin's own token may write the slices of its node and driver, and no others.
use_machine igpu-a770

slices_path=/apis/resource.k8s.io/v1/resourceslices
token=$(<"/proc/$(plugin_pid)/root/var/run/secrets/kubernetes.io/serviceaccount/token")

# slice DRIVER PLACEMENT
slice() {
  jq -n --arg driver "$1" --argjson placement "$2" '{apiVersion: "resource.k8s.io/v1", kind: "ResourceSlice",
    metadata: {name: "other"},
    spec: ({driver: $driver, pool: {name: "other", generation: 1, resourceSliceCount: 1}} + $placement)}'
}

# write METHOD PATH BODY
write() { dry_run "$token" "$1" "$slices_path$2" -H 'Content-Type: application/json' --data "$3"; }

own_node="{\"nodeName\": \"$NODE_NAME\"}"
elsewhere=$(slice gpu.intel.com '{"nodeName": "node-2"}')
refusal="403 the plugin on $NODE_NAME may write only the slices of that node"

expect_soon "creating another node's slice" "$refusal" write POST "" "$elsewhere"
expect "creating a slice for all nodes" "$refusal" write POST "" "$(slice gpu.intel.com '{"allNodes": true}')"
expect "creating another driver's slice" "403 the plugin may write only the slices of gpu.intel.com" \
  write POST "" "$(slice nic.example.com "$own_node")"
expect "creating its own slice" allowed write POST "" "$(slice gpu.intel.com "$own_node")"

apply <<<"$elsewhere"
expect "updating another node's slice" "$refusal" \
  write PUT /other "$(api_query "$slices_path/other" '.spec.pool.generation = 2')"
expect "deleting another node's slice" "$refusal" write DELETE /other '{"dryRun": ["All"]}'
kubectl delete resourceslice other >/dev/null

token=$(kubectl create token intel-gpu-sa --namespace kube-system)
expect "a token that is bound to no pod" \
  "403 the token names no node; the plugin needs the one that the kubelet mounts into its pod" \
  write POST "" "$(slice gpu.intel.com "$own_node")"
