# shellcheck shell=bash
# The image's signed SBOM, which syft wrote, has the libraries that are linked in, at the versions of this host.

sbom=$NODE_DIR/sbom.json
verify verify-attestation release intel-gpu-resource-driver --type spdxjson |
  jq '.payload | @base64d | fromjson.predicate' >"$sbom"

# listed PACKAGE FILTER
listed() { jq -r --arg name "$1" ".packages[] | select(.name == \$name) | $2" "$sbom"; }

for entry in libssl-dev=openssl libgrpc++-dev=grpc libprotobuf-dev=protobuf libc6=glibc; do
  package=${entry%=*}
  # shellcheck disable=SC2016 # dpkg-query expands it
  installed=$(dpkg-query --show --showformat '${Version}' "$package:$(dpkg --print-architecture)")
  expect "the version of $package" "$installed" listed "$package" .versionInfo
  # A scanner finds Debian's advisories by the release and the source package.
  url=$(listed "$package" '.externalRefs[] | select(.referenceType == "purl").referenceLocator')
  [[ $url == pkg:deb/debian/*distro=debian-*upstream=${entry#*=}* ]] || fail "the URL of $package is $url"
done
expect "the plugin's version" "$(released_version)" listed kubelet-gpu-plugin .versionInfo
