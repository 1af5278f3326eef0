# shellcheck shell=bash
# Fetching what the guest is made of. All of it is unpacked from Debian's packages, and none is installed.

GUEST_TOOLS=$TOOLS/guest
QEMU=$GUEST_TOOLS/qemu
FIRMWARE=$GUEST_TOOLS/firmware
INTEL_USER_SPACE=$GUEST_TOOLS/intel-user-space-non-free
# Each guest kernel is the one that linux-image-amd64 names in that suite.
declare -A KERNEL_SUITES=([stable]=trixie [backports]=trixie-backports)

# The initramfs loads the first, to mount the root. Those that a kernel has built in are passed over.
BOOT_MODULES=(virtio_blk crc32c_generic ext4)
MODULES=(i915 xe vfio-pci vfio_iommu_type1 aer_inject virtio_net overlay bridge veth)
# xe's probe fails without the HuC's file. i915 goes on without its own, whose loading is not emulated.
FIRMWARE_FILES=(i915/dg2_guc_70.bin xe/bmg_guc_70.bin xe/bmg_huc.bin)

have_guest_tools() {
  local part
  for part in qemu firmware "${INTEL_USER_SPACE##*/}" "${!KERNEL_SUITES[@]}"; do [[ -d $GUEST_TOOLS/$part ]] || return; done
  [[ -x $BUSYBOX ]] && hash mkfs.ext4 2>/dev/null
}

# QEMU has vfio-user since 10.1, which Debian 13 has only in its backports.
unpack_qemu() {
  echo "Unpacking QEMU into $QEMU"
  unpack_with_dependencies "$1" --target-release trixie-backports qemu-system-x86
}

unpack_firmware() {
  echo "Unpacking the GPUs' firmware into $FIRMWARE"
  unpack_packages "$APT/firmware" firmware-intel-graphics/trixie-backports
  (cd "$APT/firmware/usr/lib/firmware" && cp -L --parents "${FIRMWARE_FILES[@]}" "$1")
}

# add_module NAME FROM TO: copies a module and those that it needs, decompressed, since the guest is slow at that.
add_module() {
  local name=${1//-/_} file dependency
  file=$(find "$2" -name "${name//_/[-_]}.ko.xz")
  [[ -n $file && ! -e $3/$name.ko ]] || return 0
  "$BUSYBOX" xzcat "$file" >"$3/$name.ko"
  for dependency in $(sed -zn 's/^depends=//p' "$3/$name.ko" | tr ',\0' '  '); do add_module "$dependency" "$2" "$3"; done
}

# dependencies_of PACKAGE PATTERN
dependencies_of() { private_apt apt-cache depends "$1" | sed -nE "s/^ *(Pre)?Depends: ($2.*)/\2/p"; }

# index_modules DIRECTORY RELEASE
index_modules() {
  local tree
  for tree in boot root; do "$BUSYBOX" depmod -b "$1/$tree" "$2"; done
}

# unpack_kernel SUITE DIRECTORY: leaves vmlinuz, and two trees of modules: boot/ for the initramfs and root/ for the disk.
unpack_kernel() {
  local from=$APT/$1 image parts release module
  image=$(dependencies_of "linux-image-amd64/$1" linux-image-)
  release=${image#linux-image-}
  echo "Unpacking Linux $release into ${2%.new}"
  # Newer kernels come in several packages.
  mapfile -t parts < <(dependencies_of "$image" 'linux-(binary|modules)-')
  unpack_packages "$from" "$image" "${parts[@]}"
  cp "$(find "$from" -type f -name 'vmlinuz*')" "$2/vmlinuz"
  mkdir -p "$2"/{boot,root}/lib/modules/"$release"
  for module in "${BOOT_MODULES[@]}"; do add_module "$module" "$from" "$2/boot/lib/modules/$release"; done
  for module in "${MODULES[@]}"; do add_module "$module" "$from" "$2/root/lib/modules/$release"; done
  index_modules "$2" "$release"
}

# Debian 13 lacks Intel's OpenCL runtime, so all of this is from Debian 14. The media driver's free build lacks codecs.
unpack_intel_user_space() {
  echo "Unpacking Intel's media driver and OpenCL runtime into $INTEL_USER_SPACE"
  use_suites forky
  unpack_with_dependencies "$1" vainfo intel-media-va-driver-non-free clinfo intel-opencl-icd
  rm -r "$1/usr/share/doc"
  ln -s usr/{bin,lib,lib64} "$1"
}

install_guest_tools() {
  local kernel
  have_guest_tools && return
  ((EUID == 0)) || die "installing needs root: run 'sudo e2e/guest/vm install'"
  apt-get update -qq
  hash mkfs.ext4 2>/dev/null || install_host_packages e2fsprogs
  [[ -x $BUSYBOX ]] || unpack_debian_packages busybox-static
  use_suites "${KERNEL_SUITES[@]}"
  provide "$QEMU" unpack_qemu
  provide "$FIRMWARE" unpack_firmware
  for kernel in "${!KERNEL_SUITES[@]}"; do
    provide "$GUEST_TOOLS/$kernel" unpack_kernel "${KERNEL_SUITES[$kernel]}"
  done
  provide "$INTEL_USER_SPACE" unpack_intel_user_space
  rm -rf "$APT"
}

# Prints what is missing, with its remedy, and fails.
check_guest_tools() {
  if [[ $(uname -m) != x86_64 ]]; then
    echo "the guest needs an x86-64 host"
  elif ! have_guest_tools; then
    echo "QEMU and the guest's kernels are not unpacked: run 'e2e/guest/vm install' as root"
  else
    return 0
  fi
  return 1
}
