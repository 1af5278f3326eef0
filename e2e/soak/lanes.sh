# shellcheck shell=bash
# The pods. Each lane holds one pod of its kind at a time, and takes it from `new` through `starting` and `running` to
# `ending`. There are more lanes than places on the GPUs, so a pod waits for each place that comes free.

LANES=(exclusive{,,,} vfio{,,} vf{,,} vf-vfio{,} share{,,,,,,,} admin device-plugin{,,,,})
# finish: it exits and is then deleted. force: it is force-deleted. stubborn: the same, and it ignores SIGTERM.
# early: it is force-deleted as soon as it has its GPU, which may be during its prepare.
ENDINGS=(finish{,,,,,,} delete{,,,,,,,} force{,} stubborn{,} early)

# By lane. DUE is when a lane at rest takes its next pod, or a running pod is ended.
POD=() SOURCE=() ENDING=() STATE=() SINCE=() DUE=()
# By pod, from the last list.
declare -A PHASE DEVICES WHY CLAIMED
CREATED=0 LIVES=0 REFUSED=0 STRANDED=0

# A run in which too much has gone wrong ends early.
wants_pods() { ((LIVES < PODS && STRANDED < 5 && REFUSED < PODS)); }

enter() { STATE[lane]=$1 SINCE[lane]=$SECONDS; }

fill_lane() {
  POD[lane]=p$((++CREATED)) SOURCE[lane]=template ENDING[lane]=${ENDINGS[RANDOM % ${#ENDINGS[@]}]}
  ((RANDOM % 4)) || SOURCE[lane]=named
  if [[ ${LANES[lane]} == device-plugin ]]; then
    SOURCE[lane]=limits ENDING[lane]=${ENDING[lane]/early/force}
  fi
  note pod "${POD[lane]}" "${LANES[lane]}" "${SOURCE[lane]}"
  enter new
}

# Admin access pauses, or a VFIO pod on its GPU would never get a turn.
clear_lane() {
  unset 'POD[lane]'
  [[ ${LANES[lane]} != admin ]] || DUE[lane]=$((SECONDS + 10))
}

note_gpus() {
  local gpus=${DEVICES[$pod]}
  [[ $gpus != card* ]] || gpus=$(readlink -e "/sys/class/drm/$gpus/device") || gpus=none
  note given "$pod" "${gpus##*/}"
}

# The kubelet never asks a device plugin again, so a container cannot start once its GPU has lost its nodes. If they are
# another GPU's by now, it is the plugin's link through sysfs that stops the container.
is_lost() {
  [[ $phase != Failed ]] || return 0
  [[ ${SOURCE[lane]} == limits && ${WHY[$pod]} == *@("/dev/dri/"*"no such file"|"/links/"*"file exists")* ]]
}

await_start() {
  if [[ -n ${DEVICES[$pod]} && -e $SOAK_DIR/started/$pod ]]; then
    note_gpus
    LIVES=$((LIVES + 1)) DUE[lane]=$((SECONDS + CREATED % 3))
    enter running
  elif [[ -n ${DEVICES[$pod]} && ${ENDING[lane]} == early ]]; then
    note_gpus
    enter ending
  elif is_lost; then
    # If its GPU returns before the pod is deleted, the container starts after all.
    [[ -z ${DEVICES[$pod]} ]] || note_gpus
    note failed "$pod" "${WHY[$pod]}"
    REFUSED=$((REFUSED + 1)) ENDING[lane]=delete
    enter ending
  fi
}

end_pod() {
  [[ $phase != Failed || ! -e $SOAK_DIR/started/$pod ]] || note failed "$pod" "after it had run: ${WHY[$pod]}"
  case ${ENDING[lane]}:$phase in
    *:Terminating) ;;
    finish:Pending | finish:Running) : >"$SOAK_DIR/finish/$pod" ;;
    finish:* | delete:*) queue DELETE "$PODS_PATH/$pod" ;;
    *)
      note forced "$pod"
      queue DELETE "$PODS_PATH/$pod?gracePeriodSeconds=0"
      ;;
  esac
}

give_up() {
  local why=${WHY[$pod]:-$(<"$SOAK_DIR/answers")}
  violation "pod $pod (${LANES[lane]}) is stranded: ${STATE[lane]} for $PATIENCE s, ${phase:-not listed}: ${why:0:500}"
  grep -F "default/$pod\"" "$NODE_DIR/kubelet.log" | tail -n 3 | cut -c -600 >&2 || true
  STRANDED=$((STRANDED + 1))
  note forced "$pod"
  queue DELETE "$PODS_PATH/$pod?gracePeriodSeconds=0"
  clear_lane
}

# Takes the pod of `lane` one step on. Requests are repeated until the list shows their effect.
tend_lane() {
  local pod=${POD[lane]} phase
  phase=${PHASE[$pod]:-}
  if [[ -z $phase && ${STATE[lane]} != new ]]; then
    [[ ${STATE[lane]} == ending ]] || violation "pod $pod vanished while it was ${STATE[lane]}"
    clear_lane
    return
  fi
  if ((SECONDS - SINCE[lane] > PATIENCE)); then
    give_up
    return
  fi
  if [[ ${SOURCE[lane]} == named ]]; then
    [[ -n ${CLAIMED[$pod]:-} || ${STATE[lane]} == ending ]] || queue_claim "$pod" "${LANES[lane]}"
    unset 'CLAIMED[$pod]'
  fi
  if [[ -z $phase ]]; then
    queue_pod "$pod" "${LANES[lane]}" "${SOURCE[lane]}" "${ENDING[lane]}"
    return
  fi
  [[ ${STATE[lane]} != new ]] || STATE[lane]=starting
  [[ ${STATE[lane]} != starting ]] || await_start
  [[ ${STATE[lane]} != running ]] || ((SECONDS < DUE[lane])) || enter ending
  [[ ${STATE[lane]} != ending ]] || end_pod
}

read_cluster() {
  local lines type name phase devices why
  lines=$(list_cluster) || return
  PHASE=() DEVICES=() WHY=() CLAIMED=()
  while IFS='|' read -r type name phase devices why; do
    case $type in
      pod) PHASE[$name]=$phase DEVICES[$name]=$devices WHY[$name]=$why ;;
      claim) CLAIMED[$name]=true ;;
    esac
  done <<<"$lines"
}

tend_lanes() {
  local lane claim
  if ! read_cluster; then
    ((SECONDS - ${LISTED_AT:-0} <= PATIENCE)) || fail "pods and claims could not be listed for $PATIENCE s"
    return
  fi
  LISTED_AT=$SECONDS
  for lane in "${!LANES[@]}"; do
    [[ -z ${POD[lane]:-} ]] || tend_lane
    if [[ -z ${POD[lane]:-} ]] && wants_pods && ((SECONDS >= ${DUE[lane]:-0})); then
      fill_lane
      tend_lane
    fi
  done
  # What is left here are the claims of pods that have gone.
  for claim in "${!CLAIMED[@]}"; do queue DELETE "$CLAIMS_PATH/$claim"; done
  send_batch
  echo "$LIVES" >"$SOAK_DIR/lives"
}
