# shellcheck shell=bash
# Argo CD and kustomize cannot see that Intel's driver runs, so our pod starts beside it. It waits, and is ready meanwhile.
start_under_intel
upgrade_to_ours --set-json 'kubeletPlugin.updateStrategy={"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}'
plugin_logged "the running plugin cannot yield" || fail "our plugin has not waited for Intel's: $(plugin_log)"
expect_return_after kill_containers
expect_gpu_is_freed
