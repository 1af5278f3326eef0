# shellcheck shell=bash
# The namespaces, cgroups, mounts and network that keep the node apart from the host.

NAMESPACES=(--mount --net --pid --uts --ipc --fork --kill-child --mount-proc)
NODE_IP=10.88.0.1

in_sandbox() { [[ -e /run/real-node/sandbox ]]; }

has_cgroup_v1() { grep -q '^[1-9]' /proc/self/cgroup; }

# The directories below which the node gets its cgroups, one per hierarchy. Version 2 hands controllers
# down only through groups without processes, which rules out our own.
parent_cgroups() {
  local controllers path
  has_cgroup_v1 || { echo /sys/fs/cgroup && return; }
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    path=/sys/fs/cgroup/${controllers:-unified}$path
    [[ ! -d $path ]] || echo "${path%/}"
  done </proc/self/cgroup
}

can_make_namespaces() {
  unshare --cgroup "${NAMESPACES[@]}" mount -t sysfs none /sys 2>/dev/null
}

can_make_cgroups() {
  local parents parent controller
  mapfile -t parents < <(parent_cgroups)
  ((${#parents[@]})) || return
  for parent in "${parents[@]}"; do [[ -w $parent ]] || return; done
  has_cgroup_v1 && return
  for controller in cpu memory pids; do
    grep -qw "$controller" /sys/fs/cgroup/cgroup.subtree_control || return
  done
}

remove_cgroups() {
  local group
  for group in "${CGROUPS[@]}"; do
    [[ ! -d $group ]] || find "$group" -depth -type d -exec rmdir {} + || return
  done
}

# Ending the first process of a PID namespace ends all the others.
leave_sandbox() {
  [[ -z ${SANDBOX_PID:-} ]] || { kill -KILL "$SANDBOX_PID" && wait "$SANDBOX_PID"; } 2>/dev/null || true
  wait_for "the node's processes to end" remove_cgroups
}

# Runs a command as the first process of new namespaces.
run_in_sandbox() {
  local group knob status=0
  mapfile -t CGROUPS < <(parent_cgroups | sed "s|\$|/real-node.$$.$RANDOM|")
  trap leave_sandbox EXIT
  trap 'exit 130' INT TERM HUP
  (
    for group in "${CGROUPS[@]}"; do
      mkdir "$group" "$group/init"
      if [[ $group == /sys/fs/cgroup/cpuset/* ]]; then
        for knob in cpuset.{cpus,mems}; do cat "$group/../$knob" >"$group/$knob"; done
      fi
      echo "$BASHPID" >"$group/cgroup.procs"
    done
    has_cgroup_v1 && exec unshare --cgroup "${NAMESPACES[@]}" "$@"
    # shellcheck disable=SC2016 # the inner shell steps aside into a leaf once the namespace has its root
    exec unshare --cgroup sh -c 'echo $$ >"$0/init/cgroup.procs" && exec "$@"' "$group" unshare "${NAMESPACES[@]}" "$@"
  ) <&0 &
  SANDBOX_PID=$!
  wait "$SANDBOX_PID" || status=$?
  SANDBOX_PID=
  return "$status"
}

mount_cgroups() {
  local controllers dir
  if ! has_cgroup_v1; then
    mount -t cgroup2 none /sys/fs/cgroup
    return
  fi
  mount -t tmpfs none /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    dir=/sys/fs/cgroup/${controllers#name=}
    if [[ -z $controllers ]]; then
      mount --mkdir -t cgroup2 none "$dir/unified"
    else
      mount --mkdir -t cgroup -o "${controllers/#name=/none,name=}" none "$dir"
    fi
  done </proc/self/cgroup
}

# The kubelet sets these for the whole kernel, so it gets plain files in their place.
mask_sysctls() {
  local knob
  mkdir "$NODE_DIR/sysctl"
  for knob in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
    [[ -e /proc/sys/$knob ]] || continue
    cat "/proc/sys/$knob" >"$NODE_DIR/sysctl/${knob##*/}"
    mount --bind "$NODE_DIR/sysctl/${knob##*/}" "/proc/sys/$knob"
  done
}

# Writes to /etc and /var go to memory. The node's own directories start empty, whatever the host has there.
mask_host_directories() {
  local dir layer
  mount --mkdir --bind "$TOOLS" "$NODE_DIR/tools"
  for dir in /etc /var; do
    layer=$NODE_DIR/overlay$dir
    mkdir -p "$layer"/{upper,work}
    mount -t overlay -o "lowerdir=$dir,upperdir=$layer/upper,workdir=$layer/work" none "$dir"
  done
  # An overlay hides the mounts below it, and the programs may be on one.
  mount --mkdir --bind "$NODE_DIR/tools" "$TOOLS"
  for dir in /var/lib/{kubelet,containerd,cni} /var/log /etc/cdi; do
    mount --mkdir -t tmpfs -o mode=755 none "$dir"
  done
  mkdir /run/cdi
}

# A bridge without an address of its own takes that of a port. Pods would lose it for seconds when that port's pod ends.
make_network() {
  ip -batch - <<IP
link set lo up
address add $SERVICE_IP/32 dev lo
link add node0 address 02:00:00:00:00:01 type bridge
address add $NODE_IP/16 dev node0
link set node0 up
IP
}

# Turns the fresh namespaces into a node.
furnish_sandbox() {
  export NODE_NAME=node-1 NODE_DIR=/run/real-node GUEST_DIR=/run/real-node/guest
  export KUBECONFIG=$NODE_DIR/kubeconfig KUBECACHEDIR=$NODE_DIR/cache KUBERC=off
  export HELM_{CACHE,CONFIG,DATA}_HOME=$NODE_DIR/helm
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY CONTAINERD_ADDRESS "${!HELM_KUBE@}"
  mount -t tmpfs -o mode=755 none /run
  mkdir "$NODE_DIR"
  hostname "$NODE_NAME"
  mount -t sysfs none /sys
  mount_cgroups
  mask_sysctls
  mask_host_directories
  mount --make-rshared /
  make_network
  touch "$NODE_DIR/sandbox"
}
