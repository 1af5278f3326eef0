# shellcheck shell=bash
# A Deployment's pods share one claim, so that is never unprepared, and its GPU is still recovered. So is one of the device
# plugin. The plugin's token can delete only this node's pods that have a GPU.
apply <<<'{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: card},
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-exclusive.intel.com}}]}}}'
CLAIM_SOURCE=resourceClaimName create_deployment app card 1
start_pods memory-1mi bystander
start_limit_pods i915 limit
wait_for "the pod of app" has_replaced app ""
first=$(running_pod_of app) started=$(start_time_of bystander)

wedge "$B580"
PATIENCE=150 wait_for "the next pod of app" has_replaced app "$first"
expect_own_nodes "$(running_pod_of app)" "$B580"
has_event GPURecovered "$B580" || fail "the Node has no Event for the recovery"
expect "the pods that were deleted" 1 grep -c "deleted pod" < <(plugin_log)
expect "the phase of pod limit" Running pod limit .status.phase

wedge "$IGPU"
wait_for "the recovery of $IGPU" has_event GPURecovered "$IGPU"
! pod limit . &>/dev/null || fail "pod limit is still there"
expect_allocatable i915=1
expect_untouched bystander "$started"

token=$(<"/proc/$(plugin_pid)/root/var/run/secrets/kubernetes.io/serviceaccount/token")
# dry_delete NAMESPACE POD
dry_delete() { dry_run "$token" DELETE "/api/v1/namespaces/$1/pods/$2"; }
pod_manifest elsewhere exclusive | sed 's/^spec:/&\n  nodeSelector: {other: node}/' | apply
expect "deleting a pod with a claim" allowed dry_delete default bystander
expect "deleting a pod that is not on its node" "403 the plugin on $NODE_NAME may delete only the pods of that node" \
  dry_delete default elsewhere
expect "deleting a pod without a GPU" \
  "403 the plugin may delete only pods that have a resource claim or a limit of gpu.intel.com" \
  dry_delete kube-system "$(plugin_pod .metadata.name)"
