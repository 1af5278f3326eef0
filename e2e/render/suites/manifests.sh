# shellcheck shell=bash
# deploy/ and the chart's README hold what deploy/generate writes today.

"$REPO/deploy/generate" "" "$WORK/deploy"
for part in kustomization.yaml manifests; do
  diff -ru "$REPO/deploy/$part" "$WORK/deploy/$part" || fail "deploy/ is behind the chart: run deploy/generate"
done
"$REPO/deploy/generate" --readme | diff -u "$CHART/README.md" - || fail "the chart's README is behind values.yaml: run deploy/generate"

# The kustomization has all of the chart's objects, and the repository that it was given.
render --namespace kube-system --set image.repository=registry.example/gpu
objects=$(query 'del((.[], daemonset.spec.template).metadata.labels["app.kubernetes.io/instance", "app.kubernetes.io/managed-by"])
  | sort_by(.kind, .metadata.name)')
"$REPO/deploy/generate" registry.example/gpu "$WORK/deploy"
kubectl kustomize "$WORK/deploy" | as_json >"$WORK/objects.json"
shows 'sort_by(.kind, .metadata.name)' "$objects"
