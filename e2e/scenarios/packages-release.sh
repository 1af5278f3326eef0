# shellcheck shell=bash
# What `make release` pushes to a registry on the node's loopback. The node has no other copy of the image.
# shellcheck disable=SC2034 # read by the runner and the scenarios
MACHINE=igpu-a770
REGISTRY_HOST=127.0.0.1:5000
RELEASED=$REGISTRY_HOST/gpu

import_image() { :; }

released_version() { cat "$REPO/VERSION"; }

# The digest of the image that was built.
built_digest() { tar -xOf "$BUILD_DIR/image.tar" index.json | jq -r '.manifests[0].digest'; }

# Runs a command without the user's registry logins, settings and caches.
isolated() { env -i PATH="$PATH" HOME="$NODE_DIR/home" BUILD_DIR="$BUILD_DIR" COSIGN_PASSWORD= "$@"; }

# release [VARIABLE=VALUE]...
# shellcheck disable=SC2120 # the variables are optional
release() {
  isolated REGISTRY="$RELEASED" PLAIN_HTTP=true COSIGN_KEY="$NODE_DIR/release.key" "$@" \
    "$REPO/deploy/packaging/release.sh" "$NODE_DIR/package"
}

# verify verify|verify-attestation KEY NAME [COSIGN FLAG]...: checks RELEASED/NAME at this version.
verify() {
  isolated cosign "$1" --key "$NODE_DIR/$2.pub" --insecure-ignore-tlog --allow-http-registry "${@:4}" \
    "$RELEASED/$3:$(released_version)"
}

start_registry() {
  cat >"$NODE_DIR/registry.yaml" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: $NODE_DIR/registry}}
http: {addr: "$REGISTRY_HOST"}
YAML
  setsid -f docker-registry serve "$NODE_DIR/registry.yaml" </dev/null &>"$NODE_DIR/registry.log"
  wait_for "the registry" curl -fsS "http://$REGISTRY_HOST/v2/"
}

install_driver() {
  start_registry
  mkdir "$NODE_DIR/home"
  isolated cosign generate-key-pair --output-key-prefix "$NODE_DIR/release"
  release
  CHART=oci://$RELEASED/charts/intel-gpu-resource-driver install_chart --plain-http --version "$(released_version)"
}
