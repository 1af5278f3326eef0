# shellcheck shell=bash
# Other people's kubelet plugins, played by the program stand-in.

# Where the stand-in for Intel's driver looks for claims. cases/intel-chart names it too.
STAND_IN_CLAIMS=/var/lib/kubelet/plugins/stand-in

# start_stand_in MODE [ARGUMENT]...: runs until the scenario ends. A MODE like nic.example.com is a DRA driver that
# prepares every claim with no edits.
start_stand_in() {
  "$BUILD_DIR/stand-in" "$1" /var/lib/kubelet "${@:2}" &>"$NODE_DIR/$1.log" &
  STAND_IN_PIDS+=("$!")
  trap stop_stand_ins EXIT
  wait_for "the registration of $1" stand_in_logged "$1" registered
}

stop_stand_ins() {
  trap - EXIT
  kill "${STAND_IN_PIDS[@]}"
  wait "${STAND_IN_PIDS[@]}"
  STAND_IN_PIDS=()
}

# start_intel_device_plugin SHARES
start_intel_device_plugin() { start_stand_in device-plugin /sys "$CDI_DIR" "$1"; }

# stand_in_logged DRIVER TEXT
stand_in_logged() { grep -qw -- "$2" "$NODE_DIR/$1.log"; }

# Makes the image localhost/stand-in:1.
import_stand_in() {
  local root=$NODE_DIR/stand-in
  [[ ! -d $root ]] || return 0
  install -D "$BUILD_DIR/stand-in" "$root/stand-in"
  ldd "$root/stand-in" | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory "$root"
  real_node image localhost/stand-in:1 "$root"
}

intel_is_registered() { plugin_log | grep -w registered; }

# install_intel [HELM FLAG]...: a release like one of Intel's chart, with its slice for the machine igpu-a770.
install_intel() {
  import_stand_in
  CHART=$E2E/cases/intel-chart install_chart "$@"
  wait_for "the registration of Intel's driver" intel_is_registered
  sed "s/NODE_UID/$(api_query "/api/v1/nodes/$NODE_NAME" .metadata.uid)/" "$E2E/cases/intel-slice.yaml" | apply
}

# hand_over_claims POD...: gives the stand-in for Intel's driver these pods' claims, since it has no API client.
hand_over_claims() {
  local name
  mkdir -p "$STAND_IN_CLAIMS"
  for name; do
    expect_soon "the allocation for pod $name" true claim_of "$name" '.status.allocation != null'
    claim_of "$name" . >"$STAND_IN_CLAIMS/next"
    mv "$STAND_IN_CLAIMS/next" "$STAND_IN_CLAIMS/$(jq -r .metadata.uid "$STAND_IN_CLAIMS/next").json"
  done
}
