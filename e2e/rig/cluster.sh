# shellcheck shell=bash
# Starting and stopping the programs of the cluster. Each has PART.log and PART.pid in NODE_DIR.

CONTROLLERS=daemonset,deployment,replicaset,job,garbagecollector,namespace,serviceaccount,root-ca-cert-publisher
CONTROLLERS+=,resource-claim-controller,device-taint-eviction-controller,resourcequota

# The last value of a gate counts.
feature_gates() {
  local gates=${DEFAULT_GATES:-},${FEATURE_GATES:-}
  gates=${gates#,}
  echo "${gates%,}"
}

# The flags of all three programs of the control plane. From 1.35, DRA can be turned off only by emulating 1.34,
# and only together with the beta features that depend on it.
control_plane_flags() {
  if [[ ${DRA:-} == false ]]; then
    printf '%s\n' --emulated-version=1.34 --feature-gates=DynamicResourceAllocation=false,AllBeta=false
  else
    echo "--feature-gates=$(feature_gates)"
  fi
}

# With DRADeviceTaints and without v1alpha3, the scheduler of 1.34 places no pod.
runtime_config() {
  if [[ ${DRA:-} == false ]]; then
    echo resource.k8s.io/v1=false
  elif [[ $(kube-apiserver --version) == *v1.34.* && $(feature_gates) == *DRADeviceTaints=true* ]]; then
    echo resource.k8s.io/v1alpha3=true
  fi
}

# Collecting garbage less often saves the Go programs a good part of their start-up time.
launch() {
  local part=$1
  shift
  (
    cd "$NODE_DIR" || exit
    GOGC=400 setsid "$@" </dev/null &>>"$part.log" &
    echo $! >"$part.pid"
  )
}

wait_for_part() {
  wait_for "$@" && return
  tail -n 5 "$NODE_DIR"/*.log >&2
  return 1
}

write_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$NODE_DIR/tokens.csv"
  echo "Authorization: Bearer $token" >"$NODE_DIR/authorization"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=kubernetes \
    -keyout "$NODE_DIR/api.key" -out "$NODE_DIR/api.crt" -addext "subjectAltName=IP:$SERVICE_IP" 2>/dev/null
  openssl ecparam -name prime256v1 -genkey -noout -out "$NODE_DIR/accounts.key"
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: node, cluster: {server: "https://$SERVICE_IP", certificate-authority: $NODE_DIR/api.crt}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: node, context: {cluster: node, user: admin}}]
current-context: node
YAML
  chmod 600 "$KUBECONFIG"
}

write_configuration() {
  cp -r "$E2E/rig/config/." "$NODE_DIR"
  ln -s "$DEBIAN_TOOLS/usr/lib/cni" "$NODE_DIR/cni-plugins"
  echo "cgroupsPerQOS: ${POD_CGROUPS:-false}" >>"$NODE_DIR/kubelet.yaml"
  echo "maxOpenFiles: $(ulimit -Hn)" >>"$NODE_DIR/kubelet.yaml"
  [[ ${REAL_TIMINGS:-} == true ]] || cat "$NODE_DIR/short-timings.yaml" >>"$NODE_DIR/kubelet.yaml"
  [[ ${OCI_RUNTIME:-} != crun ]] || use_crun
}

# No controller watches the node's conditions, so nothing would lift the taint of a new node.
launch_apiserver() {
  local flags
  mapfile -t flags < <(control_plane_flags)
  launch apiserver kube-apiserver "${flags[@]}" --etcd-servers=http://127.0.0.1:2379 \
    --secure-port=443 --advertise-address="$NODE_IP" --service-cluster-ip-range="${SERVICE_IP%.*}.0/24" \
    --tls-cert-file=api.crt --tls-private-key-file=api.key --token-auth-file=tokens.csv \
    --authorization-mode=Node,RBAC --allow-privileged --disable-admission-plugins=TaintNodesByCondition \
    --service-account-{,signing-}key-file=accounts.key --service-account-issuer=https://kubernetes.default.svc \
    --kubelet-preferred-address-types=InternalIP --enable-priority-and-fairness=false --profiling=false \
    --audit-policy-file=audit-policy.yaml --audit-log-path=audit.jsonl --runtime-config="$(runtime_config)"
}

launch_containerd() { launch containerd containerd --config containerd.toml; }

launch_kubelet() {
  launch kubelet kubelet --feature-gates="$(feature_gates)" --config=kubelet.yaml --kubeconfig="$KUBECONFIG" \
    --node-ip="$NODE_IP" --tls-cert-file=api.crt --tls-private-key-file=api.key -v=2
}

# The scheduler can count a new share twice, and then refuses a pod that fits. By default it tries that pod again after
# five minutes; with the flag, within 30 s.
launch_controllers() {
  local common retry=(--pod-max-in-unschedulable-pods-duration=1s)
  [[ ${REAL_TIMINGS:-} != true ]] || retry=()
  mapfile -t common < <(control_plane_flags)
  common+=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0)
  launch controller-manager kube-controller-manager "${common[@]}" --controllers="$CONTROLLERS" \
    --root-ca-file=api.crt --kube-api-qps=200 --kube-api-burst=200
  launch scheduler kube-scheduler "${common[@]}" "${retry[@]}"
}

apiserver_is_up() { api_get /readyz; }
containerd_is_up() { ctr --connect-timeout 1s version; }
kubelet_is_up() { curl -fsS --max-time 5 http://127.0.0.1:10248/healthz; }

node_is_ready() {
  api_get "/api/v1/nodes/$NODE_NAME" | jq -e '.status.conditions[] | select(.type == "Ready").status == "True"'
}

check_part() {
  [[ $1 == @(kubelet|containerd|apiserver) ]] || die "'$1' is none of kubelet, containerd and apiserver"
}

start_part() {
  check_part "$1"
  [[ ! -e $NODE_DIR/$1.pid ]] || die "$1 is running already"
  "launch_$1"
  wait_for_part "$1" "$1_is_up"
}

stop_part() {
  local pid signal=TERM
  check_part "$1"
  [[ -e $NODE_DIR/$1.pid ]] || die "$1 is not running"
  pid=$(<"$NODE_DIR/$1.pid")
  # Asked politely, the API server waits a minute for its watches.
  [[ $1 != apiserver ]] || signal=KILL
  kill "-$signal" "$pid"
  wait_for "$1 to end" test ! -e "/proc/$pid"
  rm "$NODE_DIR/$1.pid"
}

start_cluster() {
  write_credentials
  write_configuration
  launch etcd etcd --data-dir etcd --unsafe-no-fsync --heartbeat-interval 20 --election-timeout 100
  launch_apiserver
  if in_guest_cluster; then
    start_guest_node
  else
    start_part containerd
    import_busybox
  fi
  wait_for_part "the API server" apiserver_is_up
  launch_controllers
  in_guest_cluster || launch_kubelet
  wait_for_part "the node" node_is_ready
  wait_for_part "the default service account" api_get /api/v1/namespaces/default/serviceaccounts/default
}

running_tasks() { ctr -n k8s.io tasks list | awk '$3 == "RUNNING" { print $2 }'; }

no_task_runs() { [[ -z $(running_tasks) ]]; }

# The kernel's boot id cannot change, so what plugins keep under it is renamed to that of an earlier boot.
reboot_node() {
  local pids state
  stop_part kubelet
  mapfile -t pids < <(running_tasks)
  ((${#pids[@]} == 0)) || kill -KILL "${pids[@]}"
  wait_for "all containers to end" no_task_runs
  for state in /var/lib/kubelet/plugins/*/state/"$(</proc/sys/kernel/random/boot_id)"; do
    [[ ! -d $state ]] || mv "$state" "${state%/*}/$(</proc/sys/kernel/random/uuid)"
  done
  find /run/cdi -mindepth 1 -delete
  "$@"
  [[ ! -e $NODE_DIR/machine ]] || show_machine "$NODE_DIR/machine"
  start_part kubelet
}
