# shellcheck shell=bash
# An umbrella chart written for Intel's keeps its values when only the repository and the version change.

umbrella=$(mktemp -d -p "$NODE_DIR")
cat >"$umbrella/Chart.yaml" <<YAML
apiVersion: v2
name: umbrella
version: 9.9.9
dependencies:
  - {name: intel-gpu-resource-driver-chart, repository: "oci://$RELEASED/charts", version: $(released_version)}
YAML
echo 'intel-gpu-resource-driver-chart: {cdi: {staticPath: /var/umbrella}}' >"$umbrella/values.yaml"
helm dependency update --plain-http "$umbrella"
helm template "$umbrella" --kube-version 1.34.0 >"$umbrella.yaml"
grep -q /var/umbrella "$umbrella.yaml" || fail "the umbrella's value is lost"
grep -qF "@$(built_digest)" "$umbrella.yaml" || fail "the chart under Intel's name does not pin the image"
