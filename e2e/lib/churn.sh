# shellcheck shell=bash
# Short pods, one after another, and how long each takes to start. The release needs cases/values/churn.yaml.

CHURN_DIR=${NODE_DIR:-}/churn

# Hundredths of a second since boot, a clock that containers share with the node.
uptime_now() {
  local seconds
  read -r seconds _ </proc/uptime
  echo "${seconds/./}"
}

# pods_request METHOD PATH [YAML]
pods_request() {
  api_curl "/api/v1/namespaces/default/pods$2" --max-time 10 -H Content-Type:application/yaml -X "$1" ${3:+--data-binary "$3"} >/dev/null
}

# time_pod NAME claim|limit|plain: runs a pod that has a GPU in that way, or none. Prints its kind, when it was created,
# and the milliseconds until its container ran.
time_pod() {
  local claims='' resources='' created started pipe=$CHURN_DIR/$1
  [[ $2 != claim ]] || claims='{name: gpu, resourceClaimTemplateName: whole-gpu}' resources='claims: [{name: gpu}]'
  [[ $2 != limit ]] || resources='limits: {gpu.intel.com/i915: 1}'
  mkdir -p "$CHURN_DIR"
  mkfifo "$pipe"
  created=$(uptime_now)
  pods_request POST "" "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {restartPolicy: Never, hostNetwork: true,
    automountServiceAccountToken: false, resourceClaims: [$claims], volumes: [{name: out, hostPath: {path: $CHURN_DIR}}],
    containers: [{name: main, image: 'localhost/busybox:1', resources: {$resources}, volumeMounts: [{name: out, mountPath: /out}],
      command: [sh, -c, '[ $2 = plain -o -e /dev/dri ] && cat /proc/uptime >/out/$1']}]}}" || return
  read -rt 120 started _ <>"$pipe" || fail "pod $1 has not started: $(pod "$1" '.status | tojson')" || return
  rm "$pipe"
  pods_request DELETE "/$1"
  echo "$2 $created $(((${started/./} - created) * 10))"
}

# start_churn KIND...: one sequence of pods for each kind.
start_churn() {
  local kind
  rm -rf "$CHURN_DIR"
  mkdir "$CHURN_DIR"
  : >"$CHURN_DIR/starts"
  CHURNERS=()
  for kind; do
    (
      count=0
      until [[ -e $CHURN_DIR/stop ]]; do time_pod "$kind-$BASHPID-$((++count))" "$kind" >>"$CHURN_DIR/starts" || exit; done
    ) &
    CHURNERS+=($!)
  done
}

has_started() { (($(wc -l <"$CHURN_DIR/starts") >= $1)); }

# await_starts COUNT: so many more.
await_starts() { wait_for "$1 more pods to start" has_started $(($(wc -l <"$CHURN_DIR/starts") + $1)); }

# Fails if a pod has not started, or if the kubelet has seen a prepare or an unprepare fail.
stop_churn() {
  local pid
  : >"$CHURN_DIR/stop"
  for pid in "${CHURNERS[@]}"; do wait "$pid" || return; done
  # The last pods have yet to be unprepared.
  expect_soon "the short pods that are left" "" api_query /api/v1/namespaces/default/pods \
    '.items[].metadata.name | select(test("^(claim|limit|plain)-[0-9]+-[0-9]+$"))'
  expect "the operations that failed in the kubelet" "" failed_operations
}

failed_operations() { awk '/^E.*prepare dynamic resources/' "$NODE_DIR/kubelet.log"; }

# upgrade NUMBER: replaces the plugin by one with the same settings, and waits until the old one has gone.
upgrade() {
  install_rules churn --set-string "kubeletPlugin.podAnnotations.upgrade=$1"
  wait_for_rollout 1 1
}
