# shellcheck shell=bash
# Pods with claims, and what they see from inside.

# Set these for one call, as in `NAMESPACE=plex RUN_AS=1000 start_pods ...`. RUN_AS is the user and the group.
NAMESPACE=default RUN_AS=0 POD_IMAGE=localhost/busybox:1 CLAIM_SOURCE=resourceClaimTemplateName

# Applies the manifests on the input. The API server validates them, so kubectl need not fetch the schemas.
apply() { kubectl apply --server-side --validate=false -f - >/dev/null; }

# The claim templates that pods name, and the namespace's permission for admin access.
install_claim_templates() {
  kubectl label namespace default resource.kubernetes.io/admin-access=true >/dev/null
  apply <"$E2E/cases/claims.yaml"
}

# pod_manifest NAME TEMPLATE: a pod that idles with a claim, and ends at once on SIGTERM.
pod_manifest() {
  cat <<YAML
---
apiVersion: v1
kind: Pod
metadata: {name: $1, namespace: $NAMESPACE}
spec:
  securityContext: {runAsUser: $RUN_AS, runAsGroup: $RUN_AS}
  hostNetwork: true
  automountServiceAccountToken: false
  resourceClaims: [{name: gpu, $CLAIM_SOURCE: $2}]
  containers:
    - name: main
      image: $POD_IMAGE
      command: [sh, -c, "trap exit TERM; sleep inf & wait"]
      resources: {claims: [{name: gpu}]}
YAML
}

# create_pods TEMPLATE NAME...
create_pods() {
  local name
  for name in "${@:2}"; do pod_manifest "$name" "$1"; done | apply
}

# pod NAME FILTER: a jq filter on a pod.
pod() { api_query "/api/v1/namespaces/$NAMESPACE/pods/$1" "$2"; }

# A pod that does not run shows what the scheduler or the kubelet says of it.
wait_for_pods() {
  local name
  for name; do
    expect_soon "the phase of pod $name" Running pod "$name" '.status | if .phase == "Running" then .phase else
      [.phase, (., .conditions[]?, .containerStatuses[]?.state[] | .message // .reason // empty)] | join("; ") end'
  done
}

# start_pods TEMPLATE NAME...
start_pods() {
  create_pods "$@"
  wait_for_pods "${@:2}"
}

# A pod leaves the API server only after the kubelet has unprepared its claims.
delete_pods() { kubectl delete pod --namespace "$NAMESPACE" --timeout="${PATIENCE}s" "$@" >/dev/null; }

# Waits until the scheduler has found no GPU for a pod.
expect_no_gpu_for() {
  expect_soon "the scheduler's refusal of pod $1" true pod "$1" \
    '.spec.nodeName == null and any(.status.conditions[]?; .message // "" | contains("cannot allocate all claims"))'
}

# claim_of POD FILTER: a jq filter on each of the pod's claims.
claim_of() {
  local names name
  names=$(pod "$1" '.status.resourceClaimStatuses[].resourceClaimName') || return
  for name in $names; do
    api_query "/apis/resource.k8s.io/v1/namespaces/$NAMESPACE/resourceclaims/$name" "$2" || return
  done
}

# The PCI addresses of the GPUs that the scheduler gave to a pod.
gpus_of() {
  claim_of "$1" '.status.allocation.devices.results[].device' |
    sed -E 's/^(.*)-(..)-(..)-(.)-0x....(-[0-9]+)?$/\1:\2:\3.\4/' | sorted_words
}

in_pod() { kubectl exec --namespace "$NAMESPACE" "$1" -- "${@:2}"; }

# The character devices in a pod's /dev beyond those of every container, in the form of `drm_nodes`.
nodes_in() {
  local path major minor
  in_pod "$1" find /dev -type c ! -path '/dev/pts/*' -exec stat -c '%n %t %T' {} + |
    while read -r path major minor; do
      [[ $path == /dev/@(null|zero|full|random|urandom|tty) ]] || echo "$path=$((16#$major)):$((16#$minor))"
    done | sorted_words
}

# expect_gpu POD ADDRESS: the pod was given this GPU, and has its nodes and no others.
expect_gpu() {
  expect "the GPU of pod $1" "$2" gpus_of "$1"
  expect_own_nodes "$1" "$2"
}

# expect_own_nodes POD [ADDRESS]: the pod has the nodes of the GPU that it was given, and no others.
expect_own_nodes() {
  local nodes
  nodes=$(drm_nodes "${2:-$(gpus_of "$1")}")
  [[ -n $nodes ]] || fail "sysfs has no nodes for the GPU of pod $1" || return
  expect "the nodes in pod $1" "$nodes" nodes_in "$1"
}

# access_in POD NODES: `allowed` or `denied`, as the device cgroup answers an open of each of NODES.
# A node that the pod lacks is made with mknod. Behind a simulated node there is no driver, so an
# open that the cgroup lets through ends in ENXIO, or in ENODEV if the host has the major.
access_in() {
  # shellcheck disable=SC2016 # the pod's shell expands it
  in_pod "$1" sh -c '
    for node in $0; do
      path=${node%=*} number=${node#*=} made=
      [ -e "$path" ] || { made=/dev/made; path=$made; mknod $made c "${number%:*}" "${number#*:}" || exit; }
      error=$( (exec 3<>"$path") 2>&1)
      case $error in
        "" | *"No such device"*) echo allowed ;;
        *"Operation not permitted") echo denied ;;
        *) echo "$error" ;;
      esac
      [ -z "$made" ] || rm $made
    done' "$2" | paste -sd ' '
}

container_of() { pod "$1" '.status.containerStatuses[0].containerID | ltrimstr("containerd://")'; }

# When the pod's first process started, in ticks since boot. It changes if the container restarts.
start_time_of() { in_pod "$1" cut -d ' ' -f 22 /proc/1/stat; }

# expect_untouched POD START_TIME: the same container still runs, and its claim is still prepared.
expect_untouched() {
  local uid
  expect "the start time of pod $1" "$2" start_time_of "$1"
  expect_own_nodes "$1"
  uid=$(claim_of "$1" .metadata.uid)
  [[ -f $(spec_of "$uid") && -f $(record_of "$uid") ]] || fail "pod $1 has lost its spec or record: $(claim_files)"
}

pod_log() { api_get "/api/v1/namespaces/$NAMESPACE/pods/$1/log"; }

# run_example NAME...: applies these files of deploy/examples, and waits until the pods of those names have succeeded.
run_example() {
  local name
  ctr -n k8s.io images tag --force localhost/busybox:1 docker.io/library/busybox:1 >/dev/null
  for name; do kubectl apply -f "$REPO/deploy/examples/$name.yaml" >/dev/null; done
  for name; do expect_soon "the phase of pod $name" Succeeded pod "$name" .status.phase; done
}

# pod_warnings POD: the reasons of the Events that the plugin has given it.
pod_warnings() {
  api_query "/api/v1/namespaces/$NAMESPACE/events?fieldSelector=involvedObject.uid=$(pod "$1" .metadata.uid)" \
    '[.items[] | select(.reportingComponent == "gpu.intel.com/kubelet-plugin").reason] | join(" ")'
}

# expect_no_container POD TEXT: the runtime comes to refuse the pod's container, with a message that has TEXT.
expect_no_container() {
  expect_soon "the refusal of a container of pod $1" true pod "$1" ".status.containerStatuses[0] |
    (.state.running | not) and any(.state[], .lastState[]; .message // \"\" | contains(\"$2\"))"
}

# How many allocations each GPU has, as ADDRESS=NUMBER for those that have any.
allocations_by_gpu() {
  api_query /apis/resource.k8s.io/v1/resourceclaims '[.items[].status.allocation.devices.results[]?.device |
    "\(.[0:4]):\(.[5:7]):\(.[8:10]).\(.[11:12])"] | group_by(.) | map("\(.[0])=\(length)") | join(" ")'
}

# The same numbers alone, the highest first.
allocation_counts() { allocations_by_gpu | tr ' ' '\n' | cut -d = -f 2 | sort -rn | paste -sd ' '; }

# create_deployment NAME TEMPLATE REPLICAS
create_deployment() {
  apply <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: $1, namespace: $NAMESPACE}
spec:
  replicas: $3
  selector: {matchLabels: {app: $1}}
  template:
    metadata: {labels: {app: $1}}
$(pod_manifest "$1" "$2" | sed -n '/^spec:/,$s/^/    /p')
YAML
}

# Non-root pods in three namespaces run on the iGPU. A fourth waits, and starts when one ends.
expect_three_tenants_on_the_igpu() {
  local name tenants=(plex frigate llama)
  for name in "${tenants[@]}"; do
    apply <<<"{apiVersion: v1, kind: Namespace, metadata: {name: $name}}"
    kubectl apply --server-side --validate=false --namespace "$name" -f "$E2E/cases/sharing-claims.yaml" >/dev/null
    wait_for "the service account of $name" api_get "/api/v1/namespaces/$name/serviceaccounts/default"
    NAMESPACE=$name RUN_AS=1000 create_pods integrated app
  done
  for name in "${tenants[@]}"; do NAMESPACE=$name wait_for_pods app; done
  create_pods integrated fourth
  for name in "${tenants[@]}"; do
    NAMESPACE=$name expect_gpu app "$IGPU"
    NAMESPACE=$name expect "the user in $name, and its groups" "uid=1000 gid=1000 groups=1000" in_pod app id
    NAMESPACE=$name expect "access in $name" "allowed allowed" access_in app "$(drm_nodes "$IGPU")"
  done
  expect_no_gpu_for fourth

  NAMESPACE=plex delete_pods app
  wait_for_pods fourth
  expect_gpu fourth "$IGPU"
}
