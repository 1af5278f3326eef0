# shellcheck shell=bash
# Installing the driver, and looking at its pod, its slices and its files.

CHART=$REPO/charts/intel-gpu-resource-driver
PLUGIN_LABEL=app=intel-gpu-resource-driver
PLUGIN_DIR=/var/lib/kubelet/plugins/gpu.intel.com
CDI_DIR=/var/run/cdi

import_image() { ctr -n k8s.io images import "$BUILD_DIR/image.tar" >/dev/null; }

# install_chart [HELM FLAG]...
# shellcheck disable=SC2120 # the flags are optional
install_chart() {
  helm upgrade --install intel-gpu "$CHART" --namespace kube-system --disable-openapi-validation "$@" >/dev/null
}

# The revision of the release.
release_revision() { helm get metadata intel-gpu --namespace kube-system --output json | jq .revision; }

# daemonset FILTER: a jq filter on the plugin's DaemonSet.
daemonset() {
  api_query /apis/apps/v1/namespaces/kube-system/daemonsets/intel-gpu-resource-driver-kubelet-plugin "$1"
}

# wait_for_rollout UPDATED READY: the DaemonSet, as it is now, has so many pods, all up to date, and so many are ready.
wait_for_rollout() {
  expect_soon "the plugin's pods: wanted, up to date and ready" "$1 $1 $2" daemonset \
    'select(.status.observedGeneration == .metadata.generation).status |
      "\(.desiredNumberScheduled) \(.updatedNumberScheduled // 0) \(.numberReady)"'
}

# The DaemonSet wants no pod on the node, and has none there.
expect_no_plugin() {
  wait_for_rollout 0 0
  expect_soon "the plugin's pod" "" plugin_pod .metadata.name
}

# use_values [HELM FLAG]...: gives the release these values and no others, and waits until its plugin is ready.
# shellcheck disable=SC2120 # the flags are optional
use_values() {
  install_chart --reset-values "$@"
  wait_for_rollout 1 1
}

# install_rules NAME [HELM FLAG]...: gives the release the values of cases/values/NAME.yaml, and does not wait.
install_rules() {
  echo "$*" >"$NODE_DIR/rules"
  install_chart --reset-values --values "$E2E/cases/values/$1.yaml" "${@:2}"
}

# use_rules NAME [HELM FLAG]...: the same unless the release has them, and waits until its plugin is ready.
use_rules() {
  [[ $(<"$NODE_DIR/rules") != "$*" ]] || return 0
  install_rules "$@"
  wait_for_rollout 1 1
}

uninstall_chart() {
  helm uninstall intel-gpu --namespace kube-system >/dev/null
  : >"$NODE_DIR/rules"
  expect_soon "the number of the last release's pods" 0 api_query /api/v1/namespaces/kube-system/pods '.items | length'
}

# install_manifest FILE: applies a manifest with our image in place of the word IMAGE.
install_manifest() {
  sed "s|image: IMAGE\$|image: localhost/intel-gpu-resource-driver:$(<"$REPO/VERSION")|" "$1" | apply
}

# plugin_pods FILTER: a jq filter on the list of the plugin's pods that are not being deleted, the oldest release first.
plugin_pods() {
  api_query "/api/v1/namespaces/kube-system/pods?labelSelector=$PLUGIN_LABEL" \
    ".items | map(select(.metadata.deletionTimestamp | not)) |
      sort_by(.metadata.labels.\"pod-template-generation\" // 0 | tonumber) | $1"
}

# plugin_pod FILTER: a jq filter on the plugin's pod; during an upgrade, on the new one.
plugin_pod() { plugin_pods ".[-1:][] | $1"; }

plugin_status() { plugin_pod ".status.containerStatuses[0] | $1"; }

# The process of the plugin's container.
plugin_pid() { pid_of_container "$(plugin_status .containerID)"; }

# plugin_flag NAME: the value of --NAME= on the running plugin's command line.
plugin_flag() { tr '\0' '\n' <"/proc/$(plugin_pid)/cmdline" | sed -n "s/^--$1=//p"; }

plugin_log() { api_get "/api/v1/namespaces/kube-system/pods/$(plugin_pod .metadata.name)/log"; }

# plugin_logged TEXT...: one line of the log has all of these.
plugin_logged() {
  local lines text
  lines=$(plugin_log)
  for text; do lines=$(grep -F -- "$text" <<<"$lines") || return; done
}

wait_for_plugin() { expect_soon "the plugin's readiness" true plugin_status .ready; }

# Deletes the plugin's pod and waits until the next one is ready.
replace_plugin() {
  kubectl delete pod --namespace kube-system --selector "$PLUGIN_LABEL" >/dev/null
  wait_for_plugin
}

# Kills the plugin, which leaves its sockets behind, and waits until its container runs again.
crash_plugin() {
  local id restarts
  read -r id restarts < <(plugin_status '"\(.containerID) \(.restartCount)"')
  ctr -n k8s.io tasks kill --signal KILL "${id#containerd://}"
  expect_soon "the plugin's restart" true plugin_status ".restartCount > $restarts and .state.running != null"
}

# count_probes TYPE RESULT: how many Startup, Liveness or Readiness probes of the plugin's pod were successful or failed.
count_probes() {
  api_get "/api/v1/nodes/$NODE_NAME/proxy/metrics/probes" |
    awk -v uid="$(plugin_pod .metadata.uid)" -v type="probe_type=\"$1\",result=\"$2\"" \
      'index($0, uid) && index($0, type) { count += $NF } END { print count + 0 }'
}

passed_probes() { count_probes "$1" successful; }

# has_passed_probes TYPE COUNT
has_passed_probes() { (($(passed_probes "$1") >= $2)); }

# has_failed_probes TYPE COUNT
has_failed_probes() { (($(count_probes "$1" failed) >= $2)); }

# The kubelet has accepted the plugin's registration.
is_registered() {
  api_get "/api/v1/nodes/$NODE_NAME/proxy/metrics" |
    grep '^plugin_manager_total_plugins{.*/gpu.intel.com.*-reg.sock",state="actual_state_of_world"} 1$' >/dev/null
}

# slices FILTER: a jq filter on the list of the driver's slices.
slices() { api_query "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=spec.driver=gpu.intel.com" ".items | $1"; }

# The names of the published devices. They are sorted, since their order in the slices depends on the feature gates.
published_gpus() { slices '[.[].spec.devices[]?.name] | sort | join(" ")'; }

# How each published GPU is shared, by address: as ADDRESS=exclusive, =shared, =NUMBER_OF_SHARES or =NUMBERxreplica.
published_sharing() {
  # shellcheck disable=SC2016 # the variable is jq's
  slices '[.[].spec.devices[]?] | group_by(.attributes.pciAddress.string) | map(length as $count | .[0] |
    .attributes.pciAddress.string + "=" +
    if $count > 1 and .attributes.shared.bool and (.allowMultipleAllocations | not) then "\($count)xreplica"
    elif .allowMultipleAllocations and .attributes.shared.bool then .capacity.shares.value // "shared"
    elif .allowMultipleAllocations or .attributes.shared.bool != false then "inconsistent"
    else "exclusive" end) | join(" ")'
}

# Keeps all changes of the slices from now on, for expect_same_slice.
watch_slices() {
  curl -fsSN --cacert "$NODE_DIR/api.crt" -H "@$NODE_DIR/authorization" \
    "https://$SERVICE_IP/apis/resource.k8s.io/v1/resourceslices?watch=true" >"$NODE_DIR/slice-events" &
  SLICE_WATCHER=$!
  wait_for "the watch to begin" grep -q ADDED "$NODE_DIR/slice-events"
}

# The node has had the same slice since watch_slices. A last change shows that the watch has lasted, and has seen all.
expect_same_slice() {
  kubectl annotate resourceslices --all example.com/seen=all >/dev/null
  wait_for "the watch to catch up" grep -q example.com/seen "$NODE_DIR/slice-events"
  kill "$SLICE_WATCHER"
  kubectl annotate resourceslices --all example.com/seen- >/dev/null
  expect "the slices that came and went" ADDED jq -r 'select(.type != "MODIFIED").type' "$NODE_DIR/slice-events"
}

# How often the plugin has tried to write a slice, not counting dry runs.
slice_writes() {
  awk '/"username":"[^"]*:intel-gpu-sa"/ && !/dryRun=All/ { count++ } END { print count + 0 }' "$NODE_DIR/audit.jsonl"
}

# Makes the container runtime read CDI specs from these directories and no others; without any, from its default ones.
use_cdi_directories() {
  local config=$NODE_DIR/containerd.toml
  sed -i '/^  cdi_spec_dirs = /d' "$config"
  (($# == 0)) || sed -i "/^  enable_cdi = /a\\  cdi_spec_dirs = $(jq -cn '$ARGS.positional' --args "$@")" "$config"
  real_node restart containerd
}

spec_of() { echo "$CDI_DIR/gpu.intel.com-claim_$1.json"; }

record_of() { echo "$PLUGIN_DIR/state/$(</proc/sys/kernel/random/boot_id)/claims/$1.json"; }

# Every file that the plugin keeps for claims, of this boot or another. The device plugin's spec belongs to no claim.
claim_files() {
  on_node find "$CDI_DIR/" "$PLUGIN_DIR" -type f \( -path "$CDI_DIR/*" -o -path '*/claims/*' \) \
    ! -name gpu.intel.com-device-plugin.json | sorted_words
}

# The UIDs of the claims that have a directory of things to mount.
claim_mounts() {
  on_node find "$PLUGIN_DIR" -mindepth 2 -maxdepth 2 -path "$PLUGIN_DIR/mounts/*" | sed 's|.*/||' | sorted_words
}

# The plugin logs nothing and writes no slice while the kubelet probes it twice more. That takes five
# to ten seconds under the chart.
expect_idle_plugin() {
  local log writes probes
  log=$(plugin_log)
  writes=$(slice_writes)
  probes=$(passed_probes Readiness)
  ((writes > 0)) || fail "the audit log shows not even the first write of a slice"
  wait_for "two more probes" has_passed_probes Readiness $((probes + 2))
  expect "the plugin's log" "$log" plugin_log
  expect "the writes of slices" "$writes" slice_writes
}

# use_cdi true|false: turns CDI on or off in the container runtime.
use_cdi() {
  sed -i "s/^  enable_cdi = .*/  enable_cdi = $1/" "$NODE_DIR/containerd.toml"
  real_node restart containerd
}
