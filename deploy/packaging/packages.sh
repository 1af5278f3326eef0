#!/bin/bash
# Installs the Debian packages that are missing from the named groups, and says so first.
#
#   packages.sh GROUP...
set -euo pipefail

declare -A groups=(
  [build]="g++ binutils cmake ninja-build ccache pkg-config jq openssl dpkg-dev
    libgrpc++-dev protobuf-compiler-grpc protobuf-compiler libprotobuf-dev libabsl-dev
    libc-ares-dev libre2-dev zlib1g-dev libzstd-dev libssl-dev libudev-dev libboost-dev libfuse3-dev
    nlohmann-json3-dev libcli11-dev libyaml-cpp-dev libgtest-dev libgmock-dev"
  [format]="clang-format-14"
  [fuzz]="clang-14 libclang-rt-14-dev"
  [lint]="clang-format-14 clang-tidy-14 shellcheck"
)

wanted=()
for group in "$@"; do
  [[ -v groups[$group] ]] || { echo "packages.sh: no group '$group'; there are: ${!groups[*]}" >&2; exit 2; }
  read -ra names <<<"${groups[$group]//$'\n'/ }"
  wanted+=("${names[@]}")
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. The equivalents of these packages are needed: ${wanted[*]}" >&2
  exit 0
fi

# dpkg-query fails on a name that it has never seen, and still lists the others.
installed=$(dpkg-query --show --showformat '${Package} ${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null || true)
missing=()
for package in "${wanted[@]}"; do
  grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

explain_and_fail() {
  echo "$1 Run this as root, then try again:"
  echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
  exit 1
} >&2

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
if ((EUID != 0)); then
  command -v sudo >/dev/null || explain_and_fail "Debian packages are missing, and there is no sudo to install them."
  apt=(sudo "${apt[@]}")
fi

echo "Installing Debian packages: ${missing[*]}"
{ "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null; } ||
  explain_and_fail "The packages could not be installed."
