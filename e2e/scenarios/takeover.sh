# shellcheck shell=bash
# Our chart beside another driver, and in the place of Intel's. The functions are the steps of a takeover.
# shellcheck disable=SC2034 # read by the runner
MACHINE=server

install_driver() {
  require_built stand-in
  install_chart
}

# The claims in Intel's state file.
intel_claims() {
  local file=$PLUGIN_DIR/preparedClaims.json
  [[ ! -e $file ]] || jq -r '.PreparedClaims | keys[]' "$file" | sorted_words
}

# cdi_names DIRECTORY: each name as often as the directory defines it. Reads JSON, and YAML as the stand-in writes it.
cdi_names() {
  local file
  for file in "$1"/*.{json,yaml}; do
    [[ -e $file ]] || continue
    jq -r '"\(.kind)=\(.devices[].name)"' "$file" 2>/dev/null ||
      awk '$1 == "kind:" { kind = $2 } $2 == "name:" { print kind "=" $3 }' "$file"
  done
}

repeated_cdi_names() { cdi_names "$1" | sort | uniq -d; }

# The pod `app` has the A770, `monitor` has both GPUs and the card's MEI nodes, and no name is ambiguous.
expect_intels_pods() {
  local directory
  expect_gpu app "$CARD"
  expect "the nodes in pod monitor" "$(drm_nodes "$IGPU" "$CARD") $(mei_nodes "$CARD")" nodes_in monitor
  cdi_names "$CDI_DIR" | grep -x intel.com/gpu=0000-03-00-0-0x56a0 >/dev/null
  for directory in /etc/cdi "$CDI_DIR"; do
    expect "the names that $directory defines twice" "" repeated_cdi_names "$directory"
  done
}

# start_under_intel [HELM FLAG]...: a node that has only ever had Intel's driver, with `app` and `monitor` running.
start_under_intel() {
  uninstall_chart
  kubectl delete resourceslices --all >/dev/null
  rm -rf "$PLUGIN_DIR" /etc/cdi/intel.com-*
  use_machine igpu-a770

  install_intel "$@"
  create_pods big-arc-or-any app
  create_pods admin-all monitor
  hand_over_claims app monitor
  wait_for_pods app monitor
  expect_gpu app "$CARD"
}

# upgrade_to_ours [HELM FLAG]...: no pod restarts, and Intel's slice becomes ours.
upgrade_to_ours() {
  local slice app monitor claims
  slice=$(slices '.[].metadata.uid')
  app=$(start_time_of app)
  monitor=$(start_time_of monitor)
  claims=$(intel_claims)

  install_chart "$@"
  expect_soon "our plugin's readiness" true plugin_status '.ready and (.image | contains("intel-gpu-resource-driver"))'
  wait_for "our plugin to serve" plugin_logged "registered with the kubelet"
  expect_soon "the slice's GPUs" "0000-00-02-0-0x46a6 0000-03-00-0-0x56a0" published_gpus
  expect "the slices' UIDs" "$slice" slices '.[].metadata.uid'
  expect "the start time of pod app" "$app" start_time_of app
  expect "the start time of pod monitor" "$monitor" start_time_of monitor
  expect "the claims in Intel's state file" "$claims" intel_claims
}

# expect_return_after CMD...: CMD ends the containers of both pods, and new ones get the same GPUs.
expect_return_after() {
  local name
  local -A old
  for name in app monitor; do old[$name]=$(container_of "$name"); done
  "$@"
  for name in app monitor; do
    expect_soon "a new container in pod $name" true pod "$name" \
      ".status.containerStatuses[0] | .ready and .containerID != \"containerd://${old[$name]}\""
  done
  expect_intels_pods
}

kill_containers() {
  local name
  for name in app monitor; do ctr -n k8s.io tasks kill --signal KILL "$(container_of "$name")"; done
}

# The numbers change, so Intel's own spec would now give `app` the wrong GPU.
reboot_with_other_numbers() {
  local before
  before=$(drm_nodes "$CARD")
  reboot_and_renumber
  [[ $(drm_nodes "$CARD") != "$before" ]] || fail "the reboot left $CARD with $before"
}

# Intel's pods end cleanly and leave nothing in our CDI directory, and a new claim gets the A770.
expect_gpu_is_freed() {
  delete_pods app monitor
  expect "the claims in Intel's state file" "" intel_claims
  expect "the files that claims left behind" "" claim_files
  expect_soon "the number of claims" 0 api_query /apis/resource.k8s.io/v1/resourceclaims '.items | length'
  start_pods big-arc-or-any heir
  expect_gpu heir "$CARD"
}
