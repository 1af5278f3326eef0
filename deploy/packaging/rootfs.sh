#!/bin/bash
# Makes the image's root directory: the plugin, its shared libraries, the licence notices, and the package records
# and os-release that vulnerability scanners read.
#
#   rootfs.sh BINARY NEW_DIRECTORY
set -euo pipefail
shopt -s inherit_errexit
umask 022
export LC_ALL=C

# One file of each library that is compiled into the programs. It names the package whose notice and record apply.
embedded=(
  "$(g++ -print-file-name=libstdc++.a)"
  "$(g++ -print-file-name=libgcc.a)"
  /usr/include/stdio.h
  /usr/include/grpc/grpc.h
  /usr/include/grpcpp/grpcpp.h
  /usr/include/google/protobuf/message.h
  /usr/include/absl/base/config.h
  /usr/include/ares.h
  /usr/include/re2/re2.h
  /usr/include/zlib.h
  /usr/include/openssl/ssl.h
  /usr/include/yaml-cpp/yaml.h
  /usr/include/boost/version.hpp
  /usr/include/nlohmann/json.hpp
  /usr/include/CLI/CLI.hpp
)
[[ $(pkg-config --static --libs libcrypto) != *zstd* ]] || embedded+=(/usr/include/zstd.h)

fail() {
  echo "rootfs.sh: $*" >&2
  exit 1
}

# Prints the paths of the binary's shared libraries and of the loader.
shared_libraries() {
  local listing
  listing=$(env -u LD_LIBRARY_PATH -u LD_PRELOAD ldd "$1")
  [[ $listing != *"not found"* ]] || fail "$1 needs a library that is not installed:"$'\n'"$listing"
  grep -o '/[^ ]*' <<<"$listing"
}

# Prints the packages that own the files, some as NAME:ARCHITECTURE. With a merged /usr, dpkg knows a library under one
# of two paths.
owners() {
  local file listing owner paths=()
  for file in "$@"; do paths+=("/usr${file#/usr}" "${file#/usr}"); done
  listing=$(dpkg-query --search "${paths[@]}" 2>/dev/null || true)
  for file in "$@"; do
    owner=$(awk -v file="${file#/usr}" 'NF == 2 && ($2 == file || $2 == "/usr" file) { print $1; exit }' <<<"$listing")
    [[ -n $owner ]] || fail "no Debian package owns $file, so its licence is unknown; build the image on Debian"
    echo "${owner%:}"
  done
}

# Copies a file to the same path in the image, following links.
add() {
  install -D -m "$1" "$2" "$root$2"
}

# add_notices PACKAGE...
add_notices() {
  local package name
  for package; do add 644 "/usr/share/doc/${package%:*}/copyright"; done
  grep -rhoP 'common-licenses/\K[\w.-]*\w' "$root/usr/share/doc" | sort -u | while read -r name; do
    [[ ! -f /usr/share/common-licenses/$name ]] || add 644 "/usr/share/common-licenses/$name"
  done
  # Boost's notice alone is 2 MB of text.
  find "$root/usr/share/doc" -type f -size +256k -exec gzip -9 --no-name {} +
}

# add_records PACKAGE...: writes dpkg's database. Scanners look up Debian's advisories by the field Source.
add_records() {
  local field format=''
  for field in Package Status Maintainer Architecture; do format+="$field: \${$field}\n"; done
  # shellcheck disable=SC2016 # dpkg-query expands these
  format+='Source: ${source:Package} (${source:Version})\nVersion: ${Version}\nDescription: ${binary:Summary}\n\n'
  mkdir -p "$root/var/lib/dpkg"
  dpkg-query --show --showformat "$format" "$@" >"$root/var/lib/dpkg/status"
  cat >>"$root/var/lib/dpkg/status" <<RECORD
Package: kubelet-gpu-plugin
Status: install ok installed
Maintainer: The intel-gpu-resource-driver authors <root@localhost>
Architecture: $(dpkg --print-architecture)
Version: $(<"$repo/VERSION")
Description: Kubernetes DRA plugin for Intel GPUs

RECORD
}

(($# == 2)) || fail "usage: rootfs.sh BINARY NEW_DIRECTORY"
binary=$1 root=$2
repo=$(dirname "$0")/../..
[[ -x $binary ]] || fail "$binary is not a program; run 'make build'"

mkdir "$root" "$root"/{run,var,usr,usr/bin}
strip -o "$root/kubelet-gpu-plugin" "$binary"
strip -o "$root/intel-gpu-dmem-hook" "$(dirname "$binary")/intel-gpu-dmem-hook"
chmod 755 "$root/kubelet-gpu-plugin" "$root/intel-gpu-dmem-hook"
ln -s ../../kubelet-gpu-plugin "$root/usr/bin/"
# As on a host, /var/run/cdi and /run/cdi are one directory, whichever a pod mounts. The runtime makes the
# mount point, also under a read-only root.
ln -s ../run "$root/var/run"

listing=$(shared_libraries "$binary")
mapfile -t libraries <<<"$listing"
for library in "${libraries[@]}"; do add 755 "$library"; done

add 644 /etc/os-release
add 644 /etc/debian_version
install -m 644 "$repo/LICENSE" "$root/LICENSE"

listing=$(owners "${libraries[@]}" "${embedded[@]}" /etc/debian_version | sort -u)
mapfile -t packages <<<"$listing"
add_notices "${packages[@]}"
add_records "${packages[@]}"
