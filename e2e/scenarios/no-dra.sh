# shellcheck shell=bash
# Our chart on a cluster that serves no resource.k8s.io, with CDI off in containerd.
# shellcheck disable=SC2034 # read by the runner
MACHINE=mini-pc DRA=false

install_driver() {
  use_cdi false
  install_rules no-dra
}
