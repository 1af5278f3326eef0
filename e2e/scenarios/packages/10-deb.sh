# shellcheck shell=bash
# The .deb, unpacked outside the checkout, serves a pod.
use_machine igpu-a770

work=$(mktemp -d -p "$NODE_DIR")
"$REPO/deploy/packaging/deb.sh" "$BUILD_DIR/kubelet-gpu-plugin" "$work"
dpkg-deb --extract "$work"/*.deb "$work/root"
expect_service "$work/root/usr"
