#!/bin/bash
# Writes the container image, with no daemon and without root. The archive is both an OCI layout and a
# Docker archive. The same inputs give the same bytes, and then the file is left alone.
#
#   image.sh BINARY ARCHIVE
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

(($# == 2)) || { echo "usage: image.sh BINARY ARCHIVE" >&2; exit 2; }
binary=$1 archive=$2
here=$(dirname "$0")
version=$(<"$here/../../VERSION")
name=localhost/intel-gpu-resource-driver:$version
media=application/vnd.oci.image

# Beside the archive, so that the last step is a rename.
work=$(mktemp -d "$archive.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/layout/blobs/sha256"

# Writes the content of a directory as a tar stream with fixed order, times, owner and modes.
pack() {
  find "$1" -mindepth 1 -printf '%P\0' | sort -z |
    tar --create --format=gnu --mtime=@0 --owner=0 --group=0 --numeric-owner --mode='u=rwX,go=rX,a-s' \
      --directory "$1" --no-recursion --null --files-from -
}

# Stores standard input as a blob of the given media type, and prints its descriptor.
store() {
  local digest size
  digest=$(tee "$work/blob" | sha256sum | cut -d' ' -f1)
  size=$(stat -c %s "$work/blob")
  mv "$work/blob" "$work/layout/blobs/sha256/$digest"
  jq -nc --arg type "$media.$1" --arg digest "sha256:$digest" --argjson size "$size" \
    '{mediaType: $type, digest: $digest, size: $size}'
}

kib() {
  du --apparent-size --summarize --block-size=1K "$1" | cut -f1
}

"$here/rootfs.sh" "$binary" "$work/root"
commit=$("$binary" --version | sed -n 's/.*(commit \(.*\))$/\1/p')
layer=$(pack "$work/root" | store layer.v1.tar)

config=$(jq -nc --argjson layer "$layer" --arg arch "$(dpkg --print-architecture)" --arg version "$version" \
  --arg commit "$commit" '{
  created: "1970-01-01T00:00:00Z", architecture: $arch, os: "linux",
  config: {
    Entrypoint: ["/kubelet-gpu-plugin"], Env: ["PATH=/usr/bin"],
    Labels: {
      "org.opencontainers.image.title": "intel-gpu-resource-driver",
      "org.opencontainers.image.version": $version,
      "org.opencontainers.image.revision": $commit,
      "org.opencontainers.image.licenses": "Apache-2.0"}},
  rootfs: {type: "layers", diff_ids: [$layer.digest]}}' | store config.v1+json)

manifest=$(jq -nc --arg type "$media.manifest.v1+json" --argjson config "$config" --argjson layer "$layer" \
  '{schemaVersion: 2, mediaType: $type, config: $config, layers: [$layer]}' | store manifest.v1+json)

echo '{"imageLayoutVersion":"1.0.0"}' >"$work/layout/oci-layout"
jq -nc --arg type "$media.index.v1+json" --argjson manifest "$manifest" --arg name "$name" --arg version "$version" '{
  schemaVersion: 2, mediaType: $type,
  manifests: [$manifest + {annotations: {
    "io.containerd.image.name": $name, "org.opencontainers.image.ref.name": $version}}]}' >"$work/layout/index.json"
jq -nc --argjson config "$config" --argjson layer "$layer" --arg name "$name" '
  def file: "blobs/" + (.digest | sub(":"; "/"));
  [{Config: ($config | file), RepoTags: [$name], Layers: [$layer | file]}]' >"$work/layout/manifest.json"

pack "$work/layout" >"$work/image.tar"
if cmp -s "$work/image.tar" "$archive"; then
  outcome=Kept
else
  mv "$work/image.tar" "$archive"
  outcome=Wrote
fi
echo "$outcome $archive: $name, $(kib "$work/root") KiB of files" \
  "(plugin $(kib "$work/root/kubelet-gpu-plugin"), notices $(kib "$work/root/usr/share"))"
