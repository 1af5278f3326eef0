# shellcheck shell=bash
# Changes to the machine with the uevents that announce them, faults, and what the cluster shows of both.

# gpu_sim COMMAND ARGUMENT...: changes the node's machine, and tells nobody.
gpu_sim() { "$BUILD_DIR/gpu-sim" "$1" "$(readlink "$NODE_DIR/machine")" "${@:2}"; }

# uevent ACTION DEVPATH KEY=VALUE...: a uevent from the kernel that only the plugin's pod gets.
uevent() { real_node uevent "$(plugin_pid)" "$@"; }

# devpath_of DIRECTORY: a device's directory in sysfs, as uevents name it.
devpath_of() { readlink -e "$1" | sed 's|^/sys||'; }

pci_devpath() { devpath_of "/sys/bus/pci/devices/$1"; }

# pci_uevent ACTION DEVPATH [KEY=VALUE]...
pci_uevent() { uevent "$1" "$2" SUBSYSTEM=pci "PCI_SLOT_NAME=${2##*/}" "${@:3}"; }

# unplug ADDRESS
unplug() {
  local path
  path=$(pci_devpath "$1")
  gpu_sim remove "$1"
  pci_uevent remove "$path"
}

# plug ADDRESS PCI_ID DRIVER
plug() {
  gpu_sim add "$@"
  pci_uevent bind "$(pci_devpath "$1")" "DRIVER=$3"
}

# unbind_gpu ADDRESS
unbind_gpu() {
  gpu_sim unbind "$1"
  pci_uevent unbind "$(pci_devpath "$1")"
}

# bind_gpu ADDRESS DRIVER
bind_gpu() {
  gpu_sim bind "$@"
  pci_uevent bind "$(pci_devpath "$1")" "DRIVER=$2"
}

# rebind_gpu ADDRESS DRIVER
rebind_gpu() {
  unbind_gpu "$1"
  bind_gpu "$@"
}

vf_devpaths() {
  local link
  for link in "/sys/bus/pci/devices/$1"/virtfn*; do [[ ! -e $link ]] || devpath_of "$link"; done
}

# set_vfs ADDRESS COUNT
set_vfs() {
  local old path
  old=$(vf_devpaths "$1")
  gpu_sim vfs "$@"
  for path in $old; do pci_uevent remove "$path"; done
  for path in $(vf_devpaths "$1"); do pci_uevent add "$path"; done
}

# wedge ADDRESS: what the kernel driver says when it gives a GPU up.
wedge() {
  local card=("/sys/bus/pci/devices/$1"/drm/card*)
  uevent change "$(devpath_of "${card[0]}")" SUBSYSTEM=drm WEDGED=rebind,bus-reset "DEVNAME=dri/${card[0]##*/}"
}

# Each published GPU as ADDRESS=HEALTH, and then its taints as ,KEY=VALUE:EFFECT.
published_health() {
  slices '[.[].spec.devices[]? | [.attributes | "\(.pciAddress.string)=\(.health.string)"] +
    [.taints[]? | "\(.key)=\(.value):\(.effect)"] | join(",")] | unique | join(" ")'
}

# The addresses of the GPUs that a new pod can get. Depending on DRADeviceTaints, the others have a taint or are not published.
schedulable_gpus() { slices '[.[].spec.devices[]? | select(.taints | not).attributes.pciAddress.string] | unique | join(" ")'; }

# node_events REASON: the notes of the Node's Events with that reason.
node_events() {
  api_query /apis/events.k8s.io/v1/namespaces/default/events \
    ".items[] | select(.reason == \"$1\" and .regarding.kind == \"Node\" and .regarding.name == \"$NODE_NAME\").note"
}

# has_event REASON TEXT
has_event() { [[ $(node_events "$1") == *"$2"* ]]; }

# The health of a pod's GPUs, as its status gives it.
gpu_health_in() { pod "$1" '[.status.containerStatuses[0].allocatedResourcesStatus[]?.resources[].health] | join(" ")'; }

# start_xpumd ADDRESS SEVERITY: a stand-in with that verdict, until stop_stand_ins or the end of the scenario.
start_xpumd() {
  local id
  id=$(<"/sys/bus/pci/devices/$1/device")
  : >"$NODE_DIR/xpumd.log"
  "$BUILD_DIR/stand-in" xpumd /run/xpumd/intelxpuinfo.sock "$1" "${id#0x}" "$2" &>"$NODE_DIR/xpumd.log" &
  STAND_IN_PIDS+=("$!")
  trap stop_stand_ins EXIT
  wait_for "the plugin's call to xpumd" stand_in_logged xpumd watched
}
