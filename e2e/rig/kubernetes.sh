# shellcheck shell=bash
# Which Kubernetes the node runs: that of KUBE_DIR, the official release KUBE_VERSION, or else conda-forge's.

KUBE_PROGRAMS=(kube-{apiserver,controller-manager,scheduler} kubelet kubectl)

if [[ -n ${KUBE_DIR:-} ]]; then
  KUBE_DIR=$(readlink -m "$KUBE_DIR") KUBE_BIN=$KUBE_DIR
elif [[ -n ${KUBE_VERSION:-} ]]; then
  KUBE_BIN=$TOOLS/kubernetes-v${KUBE_VERSION#v}
else
  KUBE_BIN=$CONDA_TOOLS/bin
fi

# Prints the first program that is missing, and fails.
have_kubernetes() {
  local program
  for program in "${KUBE_PROGRAMS[@]}"; do
    [[ -f $KUBE_BIN/$program && -x $KUBE_BIN/$program ]] || { echo "$program" && return 1; }
  done
}

# download_release DIRECTORY
download_release() {
  local program url sum
  [[ $KUBE_VERSION =~ ^v?[0-9]+(\.[0-9]+){2}(-[a-z]+\.[0-9]+)?$ ]] ||
    die "KUBE_VERSION is '$KUBE_VERSION', and must name a release such as 1.36.2"
  url=${KUBE_MIRROR:-https://dl.k8s.io/release}/v${KUBE_VERSION#v}/bin/linux/$(dpkg --print-architecture)
  echo "Fetching Kubernetes from $url into $KUBE_BIN"
  for program in "${KUBE_PROGRAMS[@]}"; do
    sum=$(curl -fsSL "$url/$program.sha256") || die "cannot fetch $url/$program.sha256"
    curl -fsSL -o "$1/$program" "$url/$program" || die "cannot fetch $url/$program"
    sha256sum --check --status <<<"$sum  $1/$program" || die "$url/$program does not have its published SHA-256 sum"
    chmod +x "$1/$program"
  done
}

install_kubernetes() {
  [[ -n ${KUBE_DIR:-} || -z ${KUBE_VERSION:-} ]] || provide "$KUBE_BIN" download_release
}
