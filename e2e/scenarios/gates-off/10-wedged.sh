# shellcheck shell=bash
# Without device taints, a wedged GPU leaves the slice. It stays out under the next plugin, and is back after a rebind.
use_machine igpu-a770

wedge "$CARD"
expect_soon "the GPUs" "$IGPU=Healthy" published_health
wait_for "the Node's Event" has_event GPUUnhealthy "$CARD"
expect_finding problem faults Wedged pod_doctor

replace_plugin
start_pods whole-gpu first
create_pods whole-gpu second
expect_gpu first "$IGPU"
expect_no_gpu_for second

rebind_gpu "$CARD" i915
wait_for_pods second
expect_gpu second "$CARD"
wait_for "the Node's Event" has_event GPUHealthy "$CARD"
