# shellcheck shell=bash
# `why` names the cause for each kind of pending pod, and for one that is stuck in ContainerCreating.

# create_selector_pod NAME EXPRESSION
create_selector_pod() {
  apply <<YAML
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: $1}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.intel.com, selectors: [{cel: {expression: '$2'}}]}}]}}}
YAML
  create_pods "$1" "$1"
}

create_selector_pod lower-case 'device.attributes["gpu.intel.com"].model == "b580"'
expect_why lower-case "$B580: it is free, so only a selector can keep the claim from it; here model is \"B580\""
create_selector_pod misspelt 'device.attributes["gpu.intel.com"].modell == "B580"'
expect_why misspelt 'names the attribute "modell", which no GPU of this node has'
create_pods integrated integrated
expect_why integrated "$IGPU: it is served through the device plugin API"
expect_why integrated "$B580: it is not in the class gpu-integrated.intel.com"
delete_pods lower-case misspelt integrated

start_pods exclusive holder
start_pods memory-6gi first second
create_pods exclusive waiting
create_pods memory-6gi third
expect_why waiting "$B580: it is held by claim default/holder-gpu-.* \(pod default/holder\)"
expect_why third "$CARD: it has too little memory left: 4Gi of 16Gi, and the claim asks for 6Gi; .*pod default/first"
says 0 "Pod default/holder is running" why holder
says 0 '0x56a0 .* yes +4Gi$' list
says 0 '0x56a0 +share +6Gi +default/first-gpu-.* default/first$' list
delete_pods first second third

start_limit_pods i915 limit
create_limit_pods i915 next-limit
expect_why next-limit 'device plugin +1 share +- +default/limit$'

intel_gpu cordon "$B580" >/dev/null
delete_pods holder
expect_why waiting "$B580: it is cordoned"
intel_gpu uncordon "$B580" >/dev/null
wait_for_pods waiting
delete_pods waiting

survivability=$(readlink "$NODE_DIR/machine")/sys/bus/pci/devices/$B580/survivability_mode
echo Runtime >"$survivability"
pci_uevent change "$(pci_devpath "$B580")"
expect_soon "the GPUs for new pods" "$CARD" schedulable_gpus
create_pods exclusive unhealthy
expect_why unhealthy "$B580: it is unhealthy: its firmware is in survivability mode"
says 1 "cannot be reset: its firmware is in survivability mode" reset "$B580"
delete_pods unhealthy
rm "$survivability"
pci_uevent change "$(pci_devpath "$B580")"

# The GPU loses its driver between the scheduler's choice and the kubelet's prepare.
real_node stop kubelet
create_pods exclusive stuck
expect_soon "the GPU of pod stuck" "$B580" gpus_of stuck
gpu_sim unbind "$B580"
real_node start kubelet
expect_why stuck "Container main is waiting: ContainerCreating"
expect_why stuck "^problem +claim +the claim: GPU $B580 cannot be prepared: it has no driver"
says 0 "has been reset, and works" reset "$B580"
wait_for_pods stuck
