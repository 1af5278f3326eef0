# shellcheck shell=bash
# The schedule of faults, which runs beside the pods and counts time in their lives. It deals from a shuffled deck, and
# does not wait for the cluster to recover between two faults.

DECK=(kill-plugin{,} replace-plugin upgrade{,} reshare{,} restart-{kubelet,containerd,apiserver} unplug{,,})

SHARINGS=('replicas: '{1,2,3} 'consumableShares: '{2,3})

# For the last 40% of the lives the plugin is spared, so that growth would show and no restart tidies up after it.
is_calm() { ((mark * 10 >= PODS * 6)); }

has_plugin() { [[ -n $(plugin_task) ]]; }

# end_plugin FAULT
end_plugin() {
  local id pid
  wait_for "a plugin" has_plugin
  read -r id pid < <(plugin_task)
  touch "$SOAK_DIR/killed/$pid"
  note fault "$1"
  link_plugin_logs
  if [[ $1 == kill-plugin ]]; then
    ctr -n k8s.io tasks kill --signal KILL "$id"
  else
    kubectl delete pod --namespace kube-system --selector "$PLUGIN_LABEL" --wait=false >/dev/null
  fi
  wait_for "the plugin's end" test ! -e "/proc/$pid"
}

# upgrade_plugin FAULT...: gives the release a new pod, with SHARING in place of `replicas: 3`.
upgrade_plugin() {
  local pid
  wait_for "a plugin" has_plugin
  read -r _ pid < <(plugin_task)
  touch "$SOAK_DIR/killed/$pid"
  note fault "$@"
  link_plugin_logs
  sed "s/replicas: 3/${SHARING:-replicas: 3}/" "$E2E/soak/values.yaml" >"$SOAK_DIR/values.yaml"
  wait_for "the upgrade" install_chart --values "$SOAK_DIR/values.yaml" --set-string "kubeletPlugin.podAnnotations.lives=$mark"
  wait_for "the plugin's end" test ! -e "/proc/$pid"
}

# reshare [SETTING]
reshare() {
  local setting=${1:-replicas: 3}
  [[ $setting != "${SHARING:-replicas: 3}" ]] || return 0
  SHARING=$setting
  upgrade_plugin reshare "$setting"
}

# announce ACTION DEVPATH [KEY=VALUE]: a plugin that is down misses it, and finds the change when it starts.
announce() {
  local pid
  read -r _ pid < <(plugin_task) || return 0
  real_node uevent "$pid" "$1" "$2" SUBSYSTEM=pci "PCI_SLOT_NAME=${2##*/}" "${@:3}"
}

# replug ADDRESS SECONDS
replug() {
  local path driver
  path=$(pci_devpath "$1")
  read -r _ driver < <(model_of "$1")
  note fault unplug "$1"
  gpu_sim remove "$1"
  announce remove "$path"
  sleep "$2"
  add_card "$1"
  announce bind "$(pci_devpath "$1")" "DRIVER=$driver"
  note plugged "$1"
}

# await_lives COUNT: fails if the run ends first.
await_lives() {
  local lives=0
  until ((lives >= $1)); do
    [[ ! -e $SOAK_DIR/enough ]] || return
    sleep 0.3
    read -r lives 2>/dev/null <"$SOAK_DIR/lives" || lives=0
  done
}

cause_faults() {
  local hand=() mark=0 pick fault gap=$((PODS < 450 ? PODS / 15 + 1 : 30))
  RANDOM=$SEED
  while mark=$((mark + 1 + RANDOM % (2 * gap - 1))) && ((mark < PODS)) && await_lives "$mark"; do
    ((${#hand[@]})) || hand=("${DECK[@]}")
    pick=$((RANDOM % ${#hand[@]}))
    fault=${hand[pick]} hand=("${hand[@]:0:pick}" "${hand[@]:pick+1}")
    ! is_calm || reshare
    case $fault in
      reshare) is_calm || reshare "${SHARINGS[RANDOM % ${#SHARINGS[@]}]}" ;;
      upgrade) is_calm || upgrade_plugin upgrade ;;
      *-plugin) is_calm || end_plugin "$fault" ;;
      restart-*)
        note fault "$fault"
        real_node restart "${fault#restart-}"
        ;;
      unplug) replug "${CARDS[RANDOM % ${#CARDS[@]}]}" $((RANDOM % 6)) ;;
    esac
  done
  reshare
}
