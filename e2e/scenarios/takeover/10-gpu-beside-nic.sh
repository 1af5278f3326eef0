# shellcheck shell=bash
# A claim for a GPU and another driver's NIC gets one of the two GPUs, out of eight, on the NIC's PCIe root.
use_machine server
start_stand_in nic.example.com
apply <"$E2E/cases/nic.yaml"

start_pods gpu-beside-nic app
gpu=$(gpus_of app | grep -o '0000:[^ ]*')
path=$(readlink -f "/sys/bus/pci/devices/$gpu")
expect "the PCIe root of $gpu" pci0000:97 cut -d / -f 4 <<<"$path"
expect_own_nodes app "$gpu"
stand_in_logged nic.example.com "prepared $(claim_of app .metadata.uid)"

delete_pods app
kubectl delete -f "$E2E/cases/nic.yaml" >/dev/null
