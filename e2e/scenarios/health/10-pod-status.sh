# shellcheck shell=bash
# A pod's status shows its GPU as healthy for longer than the kubelet trusts one message, and follows a fault.
use_machine igpu-b580
apply <"$E2E/cases/named-claim.yaml"
wait_for_pods app
expect_soon "the health in the pod's status" Healthy gpu_health_in app

# Probes are 5 s apart, and the kubelet forgets a device's health after 30 s.
wait_for "more than 30 s of probes" has_passed_probes Readiness $(($(passed_probes Readiness) + 7))
# A change to the pod makes the kubelet write its status anew.
kubectl patch pod app --patch '{"spec": {"activeDeadlineSeconds": 3600}}' >/dev/null
expect_soon "the generation of the pod's status" 2 pod app .status.observedGeneration
expect "the health in the pod's status" Healthy gpu_health_in app

wedge "$CARD"
expect_soon "the health in the pod's status" Unhealthy gpu_health_in app

# The taint keeps a new pod off the GPU once that is free.
delete_pods app
expect_soon "the claim's allocation" null api_query /apis/resource.k8s.io/v1/namespaces/default/resourceclaims/card \
  .status.allocation
apply <"$E2E/cases/named-claim.yaml"
expect_no_gpu_for app
rebind_gpu "$CARD" xe
wait_for_pods app
expect_soon "the health in the pod's status" Healthy gpu_health_in app
