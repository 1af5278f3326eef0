#!/bin/bash
# Writes the packages, pushes the image and the charts, attaches an SBOM to the image, and signs them all.
#
#   release.sh [DIRECTORY]     as for package.sh
#
#   BUILD_DIR    where kubelet-gpu-plugin and image.tar are (default: build)
#   REGISTRY     like registry.example/gpu; the charts go to REGISTRY/charts
#   COSIGN_KEY   the signing key, as `cosign sign --key` takes it; nothing is sent to a transparency log
#   KEYLESS      true signs with an OIDC identity instead, through Sigstore's public services and log
#   PLAIN_HTTP   true for a registry without TLS
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(readlink -f "$0")")
repo=${here%/*/*}
build=${BUILD_DIR:-$repo/build}
directory=${1:-$build/package}
registry=${REGISTRY:-}
registry=${registry%/}
plain_http=${PLAIN_HTTP:-false}
name=intel-gpu-resource-driver
version=$(<"$repo/VERSION")

fail() {
  echo "release.sh: $*" >&2
  exit 1
}

(($# <= 1)) || fail "usage: release.sh [DIRECTORY]"
[[ -n $registry ]] || fail "REGISTRY is not set; give one like REGISTRY=registry.example/gpu"
[[ $plain_http == @(true|false) ]] || fail "PLAIN_HTTP is '$plain_http', but must be true or false"
signing=(--yes "--allow-http-registry=$plain_http")
case ${KEYLESS:-false}:${COSIGN_KEY:+key} in
  false:key) signing+=(--key "$COSIGN_KEY" --use-signing-config=false --tlog-upload=false) ;;
  true:) ;;
  *) fail "set either COSIGN_KEY to a key from 'cosign generate-key-pair', or KEYLESS=true" ;;
esac
PATH+=:$("$repo/e2e/real-node" path)
hash helm oras syft cosign || fail "put helm, oras, syft and cosign on PATH, or run 'e2e/real-node install' as root"
[[ -f $build/image.tar ]] || fail "$build/image.tar is missing; run 'make image'"

# oras copies the image as it is, so the registry has it under the digest that it has in the archive.
digest=$(tar -xOf "$build/image.tar" index.json | jq -r '.manifests[0].digest')
image=$registry/$name@$digest
IMAGE_DIGEST=$digest "$here/package.sh" "$directory"
archive=$directory/$name-$version-image.tar

sbom=$name-$version.spdx.json
SYFT_CHECK_FOR_APP_UPDATE=false syft scan "oci-archive:$archive" --quiet --source-name "$registry/$name" \
  --source-version "$version" --output "spdx-json=$directory/$sbom"
(cd "$directory" && sha256sum "$sbom" >>SHA256SUMS)

# The image gets its tag, and the charts are pushed, only once it is signed.
oras cp --no-tty --from-oci-layout "$archive:$version" "--to-plain-http=$plain_http" "$image" >/dev/null
cosign attest "${signing[@]}" --type spdxjson --predicate "$directory/$sbom" "$image"
cosign sign "${signing[@]}" "$image"
oras tag "--plain-http=$plain_http" "$image" "$version" >/dev/null
released=("$registry/$name:$version@$digest")

for chart in "$name" "$name-chart"; do
  pushed=$(helm push "--plain-http=$plain_http" "$directory/$chart-$version.tgz" "oci://$registry/charts" 2>&1) ||
    fail "$pushed"
  digest=$(sed -n 's/^Digest: //p' <<<"$pushed")
  cosign sign "${signing[@]}" "$registry/charts/$chart@$digest"
  released+=("$registry/charts/$chart:$version@$digest")
done

echo "Pushed and signed:"
printf '  %s\n' "${released[@]}"
