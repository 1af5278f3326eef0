# shellcheck shell=bash
# Without a GPU the plugin is ready, publishes one empty slice, and then neither logs nor writes.
use_machine no-gpu
expect "the devices in each slice" 0 slices '.[].spec.devices | length'

expect_idle_plugin
expect "the plugin's state" "true 0" plugin_status '"\(.ready) \(.restartCount)"'
