# shellcheck shell=bash
# The node's container runtime: containerd 1.7 or 2, with runc or crun.

CONTAINERD_2=$TOOLS/containerd-2
CRUN=$TOOLS/crun

CONTAINERD_BIN=$DEBIAN_TOOLS/usr/bin
# shellcheck disable=SC2034 # read by tools.sh and the guest
[[ ${CONTAINERD:-} != 2 ]] || CONTAINERD_BIN=$CONTAINERD_2/usr/bin

have_runtimes() { [[ -d $CONTAINERD_2 && -d $CRUN ]]; }

# unpack_containerd_2 DIRECTORY
unpack_containerd_2() {
  echo "Unpacking Debian 14's containerd into $CONTAINERD_2"
  use_suites forky
  unpack_packages "$1" containerd
}

# unpack_crun DIRECTORY: Debian 12's is too old for our containerd, and conda-forge's lacks cgroup v2's device filter.
unpack_crun() {
  echo "Unpacking Debian 13's crun into $CRUN"
  use_suites trixie
  unpack_with_dependencies "$1" crun
}

install_runtimes() {
  provide "$CONTAINERD_2" unpack_containerd_2
  provide "$CRUN" unpack_crun
  rm -rf "$APT"
}

# Makes crun containerd's default. It may be built for a newer C library than the host's, so it starts through its own loader.
use_crun() {
  local loader=("$CRUN"/usr/lib/*/ld-linux*)
  printf '#!/bin/sh\nexec %q --library-path %q %q "$@"\n' "${loader[0]}" "${loader[0]%/*}" "$CRUN/usr/bin/crun" >"$NODE_DIR/crun"
  chmod +x "$NODE_DIR/crun"
  cat >>"$NODE_DIR/containerd.toml" <<TOML
  containerd.default_runtime_name = "crun"
  containerd.runtimes.crun = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "$NODE_DIR/crun"}}
TOML
}
