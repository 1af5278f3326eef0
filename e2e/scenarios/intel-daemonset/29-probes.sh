# shellcheck shell=bash
# The plugin passes its probes. The first liveness probe can take 30 s to come, so this is the last
# scenario before one that restarts the plugin.
use_machine igpu-a770

wait_for "a startup probe" has_passed_probes Startup 1
wait_for "a liveness probe" has_passed_probes Liveness 1
expect "the plugin's state" "true 0" plugin_status '"\(.ready) \(.restartCount)"'
