#!/bin/bash
# Writes all that a release consists of: the charts, the plain manifests, the image, the Debian package and the
# kubectl plugin.
#
#   package.sh [DIRECTORY]     DIRECTORY is replaced; the default is BUILD_DIR/package
#
#   BUILD_DIR      where kubelet-gpu-plugin and image.tar are (default: build)
#   REGISTRY       where the image will be pushed, like registry.example/gpu; the charts and manifests then name it
#   IMAGE_DIGEST   the digest that it will have there; they then pin it
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(readlink -f "$0")")
repo=${here%/*/*}
build=${BUILD_DIR:-$repo/build}
directory=${1:-$build/package}
directory=${directory%/}
registry=${REGISTRY:-}
registry=${registry%/}
digest=${IMAGE_DIGEST:-}
name=intel-gpu-resource-driver
version=$(<"$repo/VERSION")

fail() {
  echo "package.sh: $*" >&2
  exit 1
}

# shellcheck source-path=SCRIPTDIR
source "$here/helm.sh"

(($# <= 1)) || fail "usage: package.sh [DIRECTORY]"
[[ -z $registry || $registry =~ ^[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)*$ ]] ||
  fail "REGISTRY is '$registry', but must be a host and a lower-case path, like registry.example:5000/gpu"
[[ -z $digest || $digest =~ ^sha256:[0-9a-f]{64}$ ]] ||
  fail "IMAGE_DIGEST is '$digest', but must be sha256: and 64 hex digits"
[[ ! -e $directory || -f $directory/SHA256SUMS || -z $(ls -A "$directory") ]] ||
  fail "$directory holds something other than packages, so it is not replaced"
[[ -f $build/image.tar ]] || fail "$build/image.tar is missing; run 'make image'"
find_helm || fail "Helm is missing: put it on PATH, or run 'e2e/real-node install' as root"

# Beside the directory, so that the last step is a rename.
work=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$work"' EXIT
out=$work/out
mkdir "$out"

# The digest goes in image.tag. In image.digest it would silently win over a tag that a user sets.
"$here/chart.sh" "$out" "$registry" "${digest:+$version@$digest}"
"$repo/deploy/generate" "$registry" "$out/deploy"
[[ -z $digest ]] || sed -i "/^ *image: /s|/$name:$version|&@$digest|" "$out"/deploy/manifests/*.yaml
cp "$build/image.tar" "$out/$name-$version-image.tar"
install -m 755 "$repo/cmd/kubectl-intel_gpu/kubectl-intel_gpu" "$out"
"$here/deb.sh" "$build/kubelet-gpu-plugin" "$out"
(cd "$out" && find . -type f -printf '%P\n' | LC_ALL=C sort | xargs -d '\n' sha256sum) >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" "$out"

rm -rf "$directory"
mv "$out" "$directory"
echo "Wrote $directory, for the image ${registry:-localhost}/$name:$version:"
find "$directory" -mindepth 1 -maxdepth 1 -printf '  %P\n' | LC_ALL=C sort
