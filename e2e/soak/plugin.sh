# shellcheck shell=bash
# Watching the plugin's process. It is found through containerd, since its pod's status lags behind a kill.

PLUGIN_LOGS=/var/log/soak
SAMPLED_PID='' FOOTPRINT=''

# The container id and process of the running plugin, or nothing. During an upgrade it is the old one.
plugin_task() {
  local ids id pid
  ids=$(ctr --connect-timeout 1s -n k8s.io containers list --quiet \
    'labels."io.kubernetes.container.name"==kubelet-plugin') || return
  ctr -n k8s.io tasks list | awk -v ids="$ids" '$3 == "RUNNING" && index(ids, $1) { print $1, $2 }' | while read -r id pid; do
    echo "$(cut -d ' ' -f 22 "/proc/$pid/stat") $id $pid"
  done | sort -n | awk 'NF == 3 && !shown++ { print $2, $3 }'
}

# The kubelet deletes the logs of earlier containers, but not these links.
link_plugin_logs() {
  local log
  for log in /var/log/pods/kube-system_intel-gpu-*/kubelet-plugin/*.log; do
    ln -f "$log" "$PLUGIN_LOGS/$(stat -c %i "$log")" || true
  done 2>/dev/null
}

# Notes the plugin's resident memory, threads and descriptors. It must never end unless the soak ends it.
sample_plugin() {
  local status='' fds
  if [[ -n $SAMPLED_PID && ! -e /proc/$SAMPLED_PID ]]; then
    [[ -e $SOAK_DIR/killed/$SAMPLED_PID ]] || violation "the plugin ended by itself after $SECONDS s"
    SAMPLED_PID=''
  fi
  if [[ -z $SAMPLED_PID ]]; then
    FOOTPRINT="no plugin"
    link_plugin_logs
    read -r _ SAMPLED_PID < <(plugin_task 2>/dev/null) || return 0
  fi
  fds=("/proc/$SAMPLED_PID"/fd/*)
  read -r -d '' status 2>/dev/null <"/proc/$SAMPLED_PID/status" || true
  [[ $status =~ VmRSS:[^0-9]*([0-9]+).*Threads:[^0-9]*([0-9]+) ]] || return 0
  note sample "$SAMPLED_PID" "$LIVES" "${BASH_REMATCH[@]:1}" "${#fds[@]}"
  # shellcheck disable=SC2034 # read by the progress line
  FOOTPRINT="${BASH_REMATCH[1]} KiB, ${BASH_REMATCH[2]} threads, ${#fds[@]} descriptors"
}
