# shellcheck shell=bash
# The eight cards of a server are published with their NUMA nodes and PCIe roots. Its BMC is not.
use_machine server

expect "the cards on each NUMA node and root" "2 0 pci0000:16
2 0 pci0000:42
2 1 pci0000:97
2 1 pci0000:c2" slices '[.[].spec.devices[].attributes |
  "\(.["resource.kubernetes.io/numaNode"].int) \(.["resource.kubernetes.io/pcieRoot"].string)"] |
  group_by(.)[] | "\(length) \(.[0])"'
