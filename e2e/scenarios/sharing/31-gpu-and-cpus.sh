# shellcheck shell=bash
# The example for a GPU and four cores gets both on the one NUMA node that has so many cores free.
use_machine server
start_stand_in cpu.example.com
apply <"$E2E/cases/cpus.yaml"

run_example gpu-and-cpus
gpu=$(pod_log gpu-and-cpus | sed -n 1p)
expect "the NUMA node of $gpu" 1 cat "/sys/bus/pci/devices/$gpu/numa_node"

# A claim goes when its pod ends, so a pod that stays shows the cores.
start_pods gpu-and-cpus app
expect "the cores" "core4 core5 core6 core7" \
  claim_of app '[.status.allocation.devices.results[] | select(.request == "cpus").device] | sort | join(" ")'
gpu=$(gpus_of app | grep -o '0000:[^ ]*')
expect "the NUMA node of $gpu" 1 cat "/sys/bus/pci/devices/$gpu/numa_node"
expect_own_nodes app "$gpu"
stand_in_logged cpu.example.com "prepared $(claim_of app .metadata.uid)"

delete_pods app
kubectl delete -f "$E2E/cases/cpus.yaml" >/dev/null
