# shellcheck shell=bash
# deploy/ holds what deploy/generate writes today.

"$REPO/deploy/generate" "" "$WORK/deploy"
for part in kustomization.yaml manifests; do
  diff -ru "$REPO/deploy/$part" "$WORK/deploy/$part" || fail "deploy/ is behind the chart: run deploy/generate"
done

# The kustomization has all of the chart's objects, and the repository that it was given.
render --namespace kube-system --set image.repository=registry.example/gpu
chart=$(query 'del((.[], daemonset.spec.template).metadata.labels["app.kubernetes.io/instance", "app.kubernetes.io/managed-by"])
  | sort_by(.kind, .metadata.name)')
"$REPO/deploy/generate" registry.example/gpu "$WORK/deploy"
kubectl kustomize "$WORK/deploy" | as_json >"$WORK/objects.json"
shows 'sort_by(.kind, .metadata.name)' "$chart"
