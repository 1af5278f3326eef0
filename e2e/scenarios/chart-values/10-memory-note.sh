# shellcheck shell=bash
# The memory size in a note shows in the slice. The init container cannot open a simulated GPU, and leaves the note be.
use_machine igpu-b580
use_default_values

memory() { slices ".[].spec.devices[] | select(.attributes.pciAddress.string == \"$CARD\").capacity.memory.value"; }
expect "the card's memory without a note" 0 memory

notes=$PLUGIN_DIR/state/$(</proc/sys/kernel/random/boot_id)/devices
mkdir -p "$notes"
echo "{\"version\":1,\"pciId\":\"0xe20b\",\"memoryBytes\":$((12 << 30))}" >"$notes/$CARD.json"
replace_plugin
expect "the card's memory" 12Gi memory
rm "$notes/$CARD.json"
