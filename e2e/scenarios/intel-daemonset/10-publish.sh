# shellcheck shell=bash
# The plugin registers, and publishes the GPUs in one slice that the Node owns.
use_machine igpu-a770

wait_for "the registration" is_registered
expect_soon "the devices" "0000-00-02-0-0x46a6 0000-03-00-0-0x56a0" published_gpus
expect "the slices' node, pool and owner" "$NODE_NAME $NODE_NAME $(api_query "/api/v1/nodes/$NODE_NAME" .metadata.uid)" \
  slices '.[] | "\(.spec.nodeName) \(.spec.pool.name) \(.metadata.ownerReferences[].uid)"'
expect "what the slice says of the GPUs" "$IGPU 0x46a6 i915 integrated Alder Lake-P 0
$CARD 0x56a0 i915 discrete A770 16Gi" slices '[.[].spec.devices[]] | sort_by(.name)[] |
  [(.attributes | .pciAddress, .pciId, .driver, .kind, .model).string, .capacity.memory.value] | join(" ")'
