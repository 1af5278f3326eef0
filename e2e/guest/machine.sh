# shellcheck shell=bash
# The virtual machine: its disk, its emulated GPUs and QEMU. GUEST_DIR holds its files, and root/ there becomes its disk.

# add_programs DIRECTORY PROGRAM...: copies programs to that directory of the guest, and their libraries to the same paths.
add_programs() {
  local root=$GUEST_DIR/root program
  mkdir -p "$root$1"
  for program in "${@:2}"; do
    cp "$program" "$root$1"
    # An official kubelet may be linked statically.
    { ldd "$program" 2>/dev/null || true; } | sed -nE 's|^[^/]*(/[^ ]*).*|\1|p' | xargs -r cp -n --parents -t "$root"
  done
}

# make_root KERNEL: what every guest has.
make_root() {
  local root=$GUEST_DIR/root
  KERNEL_DIR=$(kernel_directory "$1") || exit
  mkdir -p "$root"/{bin,sbin,dev,etc,proc,sys,tmp,run}
  cp -r "$KERNEL_DIR/root/." "$root"
  cp -r "$FIRMWARE" "$root/lib/firmware"
  cp "$BUSYBOX" "$E2E"/guest/bin/* "$root/bin"
  add_programs /bin "$BUILD_DIR/gpu-tool"
}

write_disks() {
  local boot=$GUEST_DIR/boot
  cp -r "$KERNEL_DIR/boot" "$boot"
  cp "$BUSYBOX" "$E2E/guest/init" "$boot"
  (cd "$boot" && find . | "$BUSYBOX" cpio -o -H newc -R 0:0 2>/dev/null) >"$GUEST_DIR/initramfs"
  mkfs.ext4 -q -O ^has_journal -d "$GUEST_DIR/root" "$GUEST_DIR/disk" 4G >/dev/null
  rm -r "$boot" "$GUEST_DIR/root"
}

# add_gpu MODEL BUS SLOT FUNCTIONS: starts its emulator, and adds QEMU's options for it to DEVICES.
add_gpu() {
  local function sockets=()
  for ((function = 0; function < $4; function++)); do
    sockets+=("$GUEST_DIR/$1.$function.sock")
    DEVICES+=(-device "$(printf '{"driver": "vfio-user-pci", "bus": "%s", "addr": "%s", %s, "socket": %s}' \
      "$2" "$3.$function" '"rombar": 0, "multifunction": true' "{\"type\": \"unix\", \"path\": \"${sockets[-1]}\"}")")
  done
  # It ends with QEMU, or with this shell if QEMU never comes.
  setpriv --pdeathsig KILL "$BUILD_DIR/emulated-gpu" "$1" "${sockets[@]}" &
  wait_for "the emulated $1" test -S "${sockets[-1]}"
}

# add_card MODEL BUS_NUMBER FUNCTIONS: the window of its port has room for the BARs of VFs, which the firmware cannot see.
# After a bus reset the kernel would wait for a faster link to come up, which QEMU does not report.
add_card() {
  DEVICES+=(-device "pcie-root-port,id=port$2,chassis=$2,addr=1$2.0,hotplug=off,x-speed=5,pref64-reserve=64G")
  add_gpu "$1" "port$2" 00 "$3"
}

# run_guest iommu|no-iommu COMMAND [QEMU OPTION]...: boots the kernel of make_root, and returns when the guest has run its COMMAND.
# The kernel's messages go to console.log in GUEST_DIR, and those of COMMAND to output.log.
run_guest() {
  local libraries=$QEMU/usr/lib/x86_64-linux-gnu memory=${GUEST_MEMORY:-3G} DEVICES=()
  local options='console=ttyS0 loglevel=5 log_buf_len=4M oops=panic panic=-1 intel_iommu=on iommu=pt'
  options+=' mitigations=off cryptomgr.notests'
  printf '%s\n' "$2" >"$GUEST_DIR/root/etc/command"
  write_disks
  [[ $1 == no-iommu ]] || DEVICES+=(-device 'intel-iommu,intremap=on,caching-mode=on')
  add_gpu tiger-lake pcie.0 02 1
  add_card a770 1 1
  add_card b580 2 1
  add_card b50 3 5
  # This QEMU was built for a newer C library than the host's, so it starts through its own loader.
  QEMU_MODULE_DIR=$libraries/qemu setpriv --pdeathsig KILL "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
    "$QEMU/usr/bin/qemu-system-x86_64" -L "$QEMU/usr/share/qemu" -L "$QEMU/usr/share/seabios" \
    -machine q35,memory-backend=ram -accel tcg -cpu Westmere,+rdrand -smp "${GUEST_CPUS:-1}" \
    -m "$memory" -object "memory-backend-memfd,id=ram,size=$memory,share=on" -nodefaults -display none -no-reboot \
    -serial "file:$GUEST_DIR/console.log" -serial "file:$GUEST_DIR/output.log" "${DEVICES[@]}" \
    -drive "file=$GUEST_DIR/disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$KERNEL_DIR/vmlinuz" -initrd "$GUEST_DIR/initramfs" -append "$options" "${@:3}" 2>"$GUEST_DIR/qemu.log"
}

print_last_messages() {
  echo "--- the last messages of the guest's kernel and of QEMU"
  sed '/^[[ 0-9.]*]  ? /d' "$GUEST_DIR/console.log" | tail -n 100 | cut -c -200
  sed '/Could not enable error recovery/d' "$GUEST_DIR/qemu.log"
}
