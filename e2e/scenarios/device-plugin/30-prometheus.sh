# shellcheck shell=bash
# Prometheus finds the unprivileged plugin, and a query gives each pod's GPU on both APIs. A series ends with its pod.
use_machine three-gpus
use_rules packed
expect_allocatable i915=6
holders() { promql intel_gpu_holder '"\(.workload_namespace)/\(.workload_pod)/\(.workload_container),\(.api),\(.pci_address)"'; }

create_pods whole-gpu claim
create_limit_pods i915 limit
start_prometheus
wait_for_pods claim limit
limit=default/limit/main,device_plugin,$(gpus_behind limit)
expect_soon "the holders" "default/claim/main,dra,$B580 $limit" holders
expect "the claim" "$(claim_of claim .metadata.name)" promql 'intel_gpu_holder{api="dra"}' .claim
expect "the labels that collide with the target's" "" promql '{job!=""}' 'keys[] | select(startswith("exported_"))'
expect_clean_metrics

delete_pods claim
expect_soon "the holders" "$limit" holders
delete_pods limit
expect_soon "the holders" "" holders
