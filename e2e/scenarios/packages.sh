# shellcheck shell=bash
# The plugin as a service of the host, with the credentials of its node. Each scenario starts its own.
# shellcheck disable=SC2034 # read by the runner
MACHINE=igpu-a770

# A kubeconfig where kubeadm leaves the kubelet's. Only the node authorizer gives this user any rights.
write_node_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,system:node:$NODE_NAME,$NODE_NAME,system:nodes" >>"$NODE_DIR/tokens.csv"
  mkdir -p /etc/kubernetes
  rm -f /etc/kubernetes/kubelet.conf
  sed "s/token: \"[^\"]*\"/token: \"$token\"/" "$KUBECONFIG" >/etc/kubernetes/kubelet.conf
  real_node restart apiserver
}

install_driver() {
  write_node_credentials
  helm template "$CHART" --kube-version 1.34.0 --show-only templates/deviceclass.yaml | apply
}

# There is no pod to wait for.
wait_for_plugin() { :; }

# start_unit PREFIX: runs the command of the unit below PREFIX with the unit's environment alone, as systemd does.
start_unit() {
  local unit=$1/lib/systemd/system/kubelet-gpu-plugin.service variables command
  mapfile -t variables < <(sed -n "s/%H/$(hostname)/; s/^Environment=//p" "$unit")
  read -ra command < <(sed -n 's/^ExecStart=//p' "$unit")
  env -i -C / PATH="$1/bin" "${variables[@]}" "${command[@]}" &
  UNIT_PID=$!
}

# Pods go first, since only the plugin can let them.
stop_unit() {
  delete_pods --all
  kill "$UNIT_PID"
  wait "$UNIT_PID"
}

# expect_service PREFIX: the plugin that is installed there publishes, serves a pod and ends cleanly.
expect_service() {
  kubectl delete resourceslices --all >/dev/null
  start_unit "$1"
  trap stop_unit EXIT
  expect_soon "the published GPUs" 2 slices '[.[].spec.devices[]?] | length'
  expect "the program" "$1/bin/kubelet-gpu-plugin" readlink "/proc/$UNIT_PID/exe"
  start_pods whole-gpu app
  expect_own_nodes app
  expect_finding "not checked" rbac "it is a kubelet" host_doctor --kubeconfig /etc/kubernetes/kubelet.conf
  expect "what doctor makes of the slice" ok last_report '.findings[] | select(.check == "slice").status'
  trap - EXIT
  stop_unit
}
