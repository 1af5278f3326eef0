# shellcheck shell=bash
# Building the kernel `custom` from Debian's source package, for the features that Debian's own kernels lack.

KERNEL_CONFIG=$E2E/guest/kernel.config
# The version of the source that Debian offers is not part of the name, so an update there rebuilds nothing.
CUSTOM_KERNEL=$GUEST_TOOLS/custom-$(sha256sum <"$KERNEL_CONFIG" | cut -c -12)

# configure_kernel SOURCE: fails if Kconfig has dropped an option, as it does silently when a dependency is off.
configure_kernel() {
  local missing
  make -s -C "$1" allnoconfig KCONFIG_ALLCONFIG="$KERNEL_CONFIG"
  missing=$(grep '^CONFIG_' "$KERNEL_CONFIG" | grep -vxFf "$1/.config") || return 0
  die "the kernel's configuration lacks: ${missing//$'\n'/ }"
}

# build_kernel DIRECTORY: leaves the same files as unpack_kernel.
build_kernel() {
  local package source=$APT/source release
  install_host_packages bc bison flex libelf-dev xz-utils
  use_suites "${KERNEL_SUITES[backports]}"
  package=$(dependencies_of "linux-source/${KERNEL_SUITES[backports]}" linux-source-)
  echo "Building $package into $CUSTOM_KERNEL, which takes some minutes"
  unpack_packages "$APT/package" "$package"
  mkdir "$source"
  tar -xf "$APT/package/usr/src/$package.tar.xz" -C "$source" --strip-components=1
  configure_kernel "$source"
  make -s -C "$source" -j "$(nproc)" bzImage modules

  release=$(make -s -C "$source" kernelrelease)
  cp "$source/arch/x86/boot/bzImage" "$1/vmlinuz"
  mkdir -p "$1"/{boot,root}/lib/modules/"$release"
  find "$source" -name '*.ko' -exec cp -t "$1/root/lib/modules/$release" {} +
  mv "$1/root/lib/modules/$release/virtio_blk.ko" "$1/boot/lib/modules/$release"
  index_modules "$1" "$release"
  rm -rf "$APT"
}

# add_crun CONTAINERD_CONFIG: as the runtime handler `crun`. It brings a newer C library, which the guest's other programs take too.
add_crun() {
  local root=$GUEST_DIR/root
  cp "$CRUN/usr/bin/crun" "$root/bin"
  cp -L --remove-destination "$CRUN"/usr/lib/x86_64-linux-gnu/*.so.* "$root/lib/x86_64-linux-gnu"
  cp -L "$CRUN/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$root/lib64"
  printf '  containerd.runtimes.%s = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "/bin/%s"}}\n' \
    runc runc crun crun >>"$1"
}

install_custom_kernel() {
  install_guest_tools
  ((EUID == 0)) || [[ -d $CUSTOM_KERNEL ]] || die "building needs root: run 'sudo e2e/guest/vm install-custom'"
  provide "$CUSTOM_KERNEL" build_kernel
}

# kernel_directory KERNEL
kernel_directory() {
  if [[ -v KERNEL_SUITES[$1] ]]; then
    echo "$GUEST_TOOLS/$1"
  elif [[ $1 == custom ]]; then
    [[ -d $CUSTOM_KERNEL ]] || die "the kernel 'custom' is not built: run 'e2e/guest/vm install-custom' as root"
    echo "$CUSTOM_KERNEL"
  else
    die "'$1' is none of the kernels: ${!KERNEL_SUITES[*]} custom"
  fi
}
