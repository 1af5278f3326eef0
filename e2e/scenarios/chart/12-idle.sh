# shellcheck shell=bash
# With GPUs and nothing to do, the plugin neither logs nor writes a slice.
use_machine igpu-a770

expect_idle_plugin
