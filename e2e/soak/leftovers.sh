# shellcheck shell=bash
# What must hold once the faults have stopped and the pods have gone.

running_containers() {
  local ids
  ids=$(ctr -n k8s.io containers list --quiet 'labels."io.kubernetes.pod.namespace"==default') || return
  ctr -n k8s.io tasks list | awk -v ids="$ids" '$3 == "RUNNING" && index(ids, $1) { print $1 }'
}

rebind_records() { find "$PLUGIN_DIR/state" -path '*/loans/*' | sorted_words; }

# The GPUs that are off their own driver or have a driver_override.
odd_bindings() {
  local address driver
  for address in "$CARD" "${VFS[@]}" "${CARDS[@]}"; do
    read -r _ driver < <(model_of "$address")
    [[ $(binding_of "$address") == "$driver (null)" ]] || echo "$address: $(binding_of "$address")"
  done
}

# Says all that is wrong, not only the first thing.
is_settled() {
  local status=0
  expect "the pods" "" api_query "$PODS_PATH" '.items[].metadata.name' || status=1
  expect "the allocated claims" "" api_query "$CLAIMS_PATH" '.items[] | select(.status.allocation).metadata.name' ||
    status=1
  expect "the running containers" "" running_containers || status=1
  expect "the specs and records" "" claim_files || status=1
  expect "the mounts" "" claim_mounts || status=1
  expect "the rebind records" "" rebind_records || status=1
  expect "the number of registration sockets" 1 grep -c . <(ls /var/lib/kubelet/plugins_registry) || status=1
  expect "the odd bindings" "" odd_bindings || status=1
  expect "the plugin's readiness" true plugin_status .ready || status=1
  expect_all_on_offer || status=1
  return "$status"
}

check_leftovers() {
  local output
  output=$(wait_for "the node to settle" is_settled 2>&1) || violation "${output//$'\n'/ }"
  # Idle threads take a moment to end.
  for _ in {1..5}; do sleep 1 && sample_plugin; done
}
