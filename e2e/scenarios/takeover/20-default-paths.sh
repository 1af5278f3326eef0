# shellcheck shell=bash
# By default we do not mount /etc/cdi, so Intel's specs stay there and ours shadow them.
start_under_intel
intels_specs=$(cat /etc/cdi/*)

upgrade_to_ours
expect_return_after kill_containers
expect_return_after reboot_with_other_numbers
expect_gpu_is_freed

expect "Intel's specs" "$intels_specs" cat /etc/cdi/*
rm /etc/cdi/intel.com-*
