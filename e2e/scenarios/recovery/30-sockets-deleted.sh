# shellcheck shell=bash
# The sockets and the specs are deleted under a running plugin. It puts them back without a restart, so a container can
# start again and a new pod gets its GPU.
use_machine igpu-a770
start_pods card old
spec=$(spec_of "$(claim_of old .metadata.uid)")
sockets=("$PLUGIN_DIR"/dra*.sock /var/lib/kubelet/plugins_registry/gpu.intel.com*-reg.sock)
restarts=$(plugin_status .restartCount)

rm "${sockets[@]}" "$CDI_DIR"/*
wait_for "the sockets and the spec" ls "${sockets[@]}" "$spec"

restart_container old
expect_gpu old "$CARD"
start_pods igpu new
expect_gpu new "$IGPU"
expect "the plugin's restarts" "$restarts" plugin_status .restartCount
