# shellcheck shell=bash
# Every file of deploy/examples works as it is. Pods that find no GPU free get one when another pod has ended.
use_machine igpu-a770
ctr -n k8s.io images tag localhost/busybox:1 docker.io/library/busybox:1 >/dev/null
examples=$REPO/deploy/examples

listed_by() { api_get "/api/v1/namespaces/default/pods/$1/log" | sorted_words; }
names_of() { drm_nodes "$@" | tr ' ' '\n' | sed 's|.*/||; s/=.*//' | sorted_words; }

expect "the examples that this covers" "large-gpu.yaml monitor.yaml one-gpu.yaml shared-gpu.yaml" \
  echo "$(find "$examples" -type f -printf '%f\n' | sorted_words)"

kubectl apply -f "$examples/large-gpu.yaml" -f "$examples/monitor.yaml" -f "$examples/one-gpu.yaml" >/dev/null
for name in large-gpu monitor one-gpu; do expect_soon "the phase of pod $name" Succeeded pod "$name" .status.phase; done
expect "what pod large-gpu saw" "$(names_of "$CARD")" listed_by large-gpu
expect "what pod monitor saw" "$(names_of "$IGPU" "$CARD")" listed_by monitor
saw=$(listed_by one-gpu)
[[ $saw == @("$(names_of "$IGPU")"|"$(names_of "$CARD")") ]] || fail "pod one-gpu saw not one GPU's nodes: $saw"

kubectl apply -f "$examples/shared-gpu.yaml" >/dev/null
wait_for_pods shared-gpu-{1,2}
nodes=$(nodes_in shared-gpu-1)
[[ $nodes == @("$(drm_nodes "$IGPU")"|"$(drm_nodes "$CARD")") ]] || fail "pod shared-gpu-1 has not one GPU's nodes: $nodes"
expect "the nodes in the second pod" "$nodes" nodes_in shared-gpu-2
kubectl delete -f "$examples" --timeout="${PATIENCE}s" >/dev/null
