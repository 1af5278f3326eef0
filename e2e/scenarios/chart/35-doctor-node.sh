# shellcheck shell=bash
# doctor names what is wrong on the node: the kubelet's root, a GPU without a driver, and the runtime's CDI settings.
use_machine igpu-a770

expect_finding problem kubelet-root /var/lib/elsewhere host_doctor --kubelet-root /var/lib/elsewhere

unbind_gpu "$CARD"
expect_finding problem driver "$CARD" pod_doctor
bind_gpu "$CARD" i915

use_cdi_folders /etc/cdi
expect_finding problem cdi-folder "$CDI_DIR" host_doctor

sed -i 's/enable_cdi = true/enable_cdi = false/' "$NODE_DIR/containerd.toml"
use_cdi_folders
expect_finding problem runtime enable_cdi host_doctor

sed -i 's/enable_cdi = false/enable_cdi = true/' "$NODE_DIR/containerd.toml"
real_node restart containerd
expect_sound host_doctor
