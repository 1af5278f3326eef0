# shellcheck shell=bash
# What the real node needs from the host: fetching its programs, and saying what is missing.

CONDA_KUBE_VERSION=1.34.3
TOOLS=${REAL_NODE_TOOLS:-/var/cache/real-node}
CONDA_TOOLS=$TOOLS/kube-$CONDA_KUBE_VERSION
DEBIAN_TOOLS=$TOOLS/debian
# cosign's flags change from one minor version to the next.
COSIGN_VERSION=3.0
RELEASE_TOOLS=$TOOLS/release-$COSIGN_VERSION
# shellcheck disable=SC2034 # read by the images and the guest
BUSYBOX=$DEBIAN_TOOLS/usr/bin/busybox

# Debian 12's containerd 1.6 has no CDI. Debian 13's packages run on 12 when they are unpacked.
UNPACKED_PACKAGES=(containerd etcd-server containernetworking-plugins busybox-static)
PROMETHEUS_PACKAGES=(prometheus promtool)
HOST_PACKAGES=(iproute2 jq openssl curl)

# shellcheck source-path=SCRIPTDIR
{
  source "${BASH_SOURCE[0]%/*}/debian.sh"
  source "${BASH_SOURCE[0]%/*}/kubernetes.sh"
  source "${BASH_SOURCE[0]%/*}/runtime.sh"
}
# shellcheck disable=SC2034 # read by real-node
TOOLS_PATH=$KUBE_BIN:$CONDA_TOOLS/bin:$CONTAINERD_BIN:$DEBIAN_TOOLS/usr/bin:$RELEASE_TOOLS/bin

GET_MICROMAMBA="install micromamba (https://mamba.readthedocs.io), then run 'e2e/real-node install' as root"

have_conda_tools() {
  local program
  for program in "${KUBE_PROGRAMS[@]}" helm runc jq; do
    [[ -x $CONDA_TOOLS/bin/$program ]] || return
  done
}

have_debian_tools() {
  local program
  for program in bin/{containerd,ctr,etcd,busybox} lib/cni/bridge; do
    [[ -x $DEBIAN_TOOLS/usr/$program ]] || return
  done
}

have_prometheus() { [[ -x $DEBIAN_TOOLS/usr/bin/prometheus && -x $DEBIAN_TOOLS/usr/bin/promtool ]]; }

have_release_tools() { [[ -x $RELEASE_TOOLS/bin/cosign && -x $RELEASE_TOOLS/bin/syft && -x $RELEASE_TOOLS/bin/oras ]]; }

have_registry() { [[ -x $DEBIAN_TOOLS/usr/bin/docker-registry ]]; }

have_host_tools() { hash ip jq openssl curl 2>/dev/null; }

have_tools() {
  have_conda_tools && have_release_tools && have_debian_tools && have_prometheus && have_registry && have_host_tools &&
    have_runtimes
}

# provide DIRECTORY CMD...: unless the directory is there, has CMD fill a new one, given as its last argument.
provide() {
  [[ ! -d $1 ]] || return 0
  rm -rf "$1.new"
  mkdir -p "$1.new"
  "${@:2}" "$1.new"
  mv "$1.new" "$1"
}

# install_host_packages PACKAGE...
install_host_packages() {
  echo "Installing $* with apt"
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# unpack_debian_packages PACKAGE...
unpack_debian_packages() {
  echo "Unpacking Debian 13's $* into $DEBIAN_TOOLS"
  use_suites trixie
  unpack_packages "$DEBIAN_TOOLS" "$@"
  rm -rf "$APT"
}

install_tools() {
  have_tools && return
  ((EUID == 0)) || die "installing needs root: run 'sudo e2e/real-node install'"
  if ! have_conda_tools; then
    hash micromamba 2>/dev/null || die "Kubernetes comes from conda-forge: $GET_MICROMAMBA"
    echo "Fetching Kubernetes $CONDA_KUBE_VERSION, helm, runc and jq from conda-forge into $CONDA_TOOLS"
    # Debian 12's jq 1.6 takes 40 ms to start, and the scenarios run it thousands of times.
    micromamba create -y -q -p "$CONDA_TOOLS" --override-channels -c conda-forge \
      kubernetes-{server,node,client}="$CONDA_KUBE_VERSION" kubernetes-helm runc 'jq>=1.7'
  fi
  if ! have_release_tools; then
    hash micromamba 2>/dev/null || die "cosign, syft and oras come from conda-forge: $GET_MICROMAMBA"
    echo "Fetching cosign, syft and oras from conda-forge into $RELEASE_TOOLS"
    micromamba create -y -q -p "$RELEASE_TOOLS" --override-channels -c conda-forge cosign="$COSIGN_VERSION" syft oras
  fi
  have_tools && return
  apt-get update -qq
  have_host_tools || install_host_packages "${HOST_PACKAGES[@]}"
  have_debian_tools || unpack_debian_packages "${UNPACKED_PACKAGES[@]}"
  have_prometheus || unpack_debian_packages "${PROMETHEUS_PACKAGES[@]}"
  have_registry || unpack_debian_packages docker-registry
  install_runtimes
}

# Prints the first thing that is missing, with its remedy, and fails.
check_host() {
  local program
  if ((EUID != 0)); then
    echo "the real node needs root: run this again with sudo"
  elif ! can_make_namespaces; then
    echo "the real node needs to make namespaces and mounts: use a virtual machine or a privileged container"
  elif ! can_make_cgroups; then
    echo "the real node needs writable cgroups with the cpu, memory and pids controllers: use a virtual machine"
  elif ! have_conda_tools && ! hash micromamba 2>/dev/null; then
    echo "the real node needs Kubernetes from conda-forge: $GET_MICROMAMBA"
  elif ! have_tools; then
    echo "the real node's programs are not installed: run 'e2e/real-node install'"
  elif ! program=$(have_kubernetes); then
    echo "$KUBE_BIN has no program $program: correct KUBE_DIR, or run 'e2e/real-node install' with this KUBE_VERSION"
  else
    return 0
  fi
  return 1
}
