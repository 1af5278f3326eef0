# shellcheck shell=bash
# Our chart on a cluster that serves no resource.k8s.io, with CDI off in containerd.
# shellcheck disable=SC2034 # read by the runner
MACHINE=mini-pc FEATURE_GATES=DynamicResourceAllocation=false RUNTIME_CONFIG=resource.k8s.io/v1=false

install_driver() {
  sed -i 's/^  enable_cdi = true/  enable_cdi = false/' "$NODE_DIR/containerd.toml"
  real_node restart containerd
  install_rules no-dra
}
