# shellcheck shell=bash
# The guest as the cluster's node. Its one link leads into the control plane's namespace, which has no route out.

GUEST_POD_NETWORK=10.89.0

# The guest would take minutes to unpack the images, so the containerd beside the control plane does that for it.
add_images() {
  local user_space=$NODE_DIR/intel-user-space
  start_part containerd
  import_busybox
  ctr -n k8s.io images import "$BUILD_DIR/image.tar" >/dev/null
  cp -a "$INTEL_USER_SPACE" "$user_space"
  cp "$BUSYBOX" "$BUILD_DIR/gpu-tool" "$user_space/usr/bin"
  "$user_space/usr/bin/busybox" --install "$user_space/usr/bin"
  import_directory localhost/intel-user-space:1 "$user_space"
  stop_part containerd
  mkdir -p "$GUEST_DIR/root/var/lib"
  cp -a /var/lib/containerd "$GUEST_DIR/root/var/lib"
  rm -r "$user_space" /var/lib/containerd/*
}

# The guest has the same settings as a node beside the control plane, but for its network and its kubelet's timings.
add_node_files() {
  local etc=$GUEST_DIR/root/etc/real-node
  add_programs /bin "$KUBE_BIN/kubelet" "$CONDA_TOOLS/bin/runc" "$CONTAINERD_BIN"/containerd{,-shim-runc-v2}
  add_programs /etc/real-node/cni-plugins "$DEBIAN_TOOLS"/usr/lib/cni/{bridge,host-local,loopback}
  cp -r "$NODE_DIR"/{cni,containerd.toml,kubelet.yaml,api.crt,api.key} "$KUBECONFIG" "$etc"
  [[ $GUEST_KERNEL != custom ]] || add_crun "$etc/containerd.toml"
  sed -i "s|${NODE_IP%.*}|$GUEST_POD_NETWORK|g" "$etc/cni/pods.conflist"
  # Each loop of a second would take a good part of an emulated processor.
  sed -i -E 's/^(syncFrequency|nodeStatusUpdateFrequency): 1s/\1: 10s/' "$etc/kubelet.yaml"
}

make_guest_link() {
  ip -batch - <<IP
tuntap add guest0 mode tap
link set guest0 master node0 up
route add $GUEST_POD_NETWORK.0/16 via $GUEST_IP
IP
}

# guest_is_up_or_gone PID
guest_is_up_or_gone() { [[ ! -e /proc/$1 ]] || on_node true; }

start_guest_node() {
  make_root "$GUEST_KERNEL"
  add_images
  add_node_files
  make_guest_link
  GUEST_CPUS=2 run_guest iommu "run-node $NODE_NAME $GUEST_IP $NODE_IP $GUEST_POD_NETWORK.1 $(feature_gates)" \
    -netdev tap,id=link,ifname=guest0,script=no,downscript=no -device virtio-net-pci,netdev=link,addr=03.0,romfile= \
    &>"$NODE_DIR/guest.log" &
  wait_for "the guest" guest_is_up_or_gone $! && on_node true && return
  cat "$NODE_DIR/guest.log" "$GUEST_DIR/output.log" >&2
  print_last_messages >&2
  return 1
}
