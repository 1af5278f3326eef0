# shellcheck shell=bash
# With three shares, non-root pods in three namespaces run on one iGPU. A fourth waits, and starts when one ends.
use_machine three-gpus
use_rules pools
tenants=(plex frigate llama)

for name in "${tenants[@]}"; do
  apply <<<"{apiVersion: v1, kind: Namespace, metadata: {name: $name}}"
  kubectl apply --server-side --validate=false --namespace "$name" -f "$E2E/cases/sharing-claims.yaml" >/dev/null
  wait_for "the service account of $name" api_get "/api/v1/namespaces/$name/serviceaccounts/default"
  NAMESPACE=$name RUN_AS=1000 create_pods integrated app
done
for name in "${tenants[@]}"; do NAMESPACE=$name wait_for_pods app; done
create_pods integrated fourth
for name in "${tenants[@]}"; do
  NAMESPACE=$name expect_gpu app "$IGPU"
  NAMESPACE=$name expect "the user in $name, and its groups" "uid=1000 gid=1000 groups=1000" in_pod app id
  NAMESPACE=$name expect "access in $name" "allowed allowed" access_in app "$(drm_nodes "$IGPU")"
done
expect_no_gpu_for fourth

NAMESPACE=plex delete_pods app
wait_for_pods fourth
expect_gpu fourth "$IGPU"
