# shellcheck shell=bash
# As a subchart, under an alias and with a parent's `global` and `enabled`, the chart renders the same objects.

render --set cdi.staticPath=/var/cdi
alone=$(query .)

mkdir -p "$WORK"/parent/{charts,templates}
cp -r "$CHART" "$WORK/parent/charts/"
cat >"$WORK/parent/Chart.yaml" <<YAML
apiVersion: v2
name: parent
version: 9.9.9
dependencies: [{name: intel-gpu-resource-driver, version: "*", alias: gpu, condition: gpu.enabled}]
YAML
cat >"$WORK/parent/values.yaml" <<YAML
global: {cluster: home}
gpu: {enabled: true, cdi: {staticPath: /var/cdi}}
YAML
CHART=$WORK/parent

helm lint --quiet --strict --kube-version 1.34.0 "$CHART"
render
shows . "$alone"
refuses staticpath --set gpu.cdi.staticpath=/var/cdi
refuses 'Remove xpumdEnabled' --set gpu.xpumdEnabled=true

# A parent written for Intel's chart nests its values under that chart's name, and keeps them.
"$REPO/deploy/packaging/chart.sh" "$WORK/packages"
mkdir -p "$WORK"/umbrella/{charts,templates}
cp "$WORK"/packages/intel-gpu-resource-driver-chart-*.tgz "$WORK/umbrella/charts/"
cat >"$WORK/umbrella/Chart.yaml" <<YAML
apiVersion: v2
name: umbrella
version: 9.9.9
dependencies: [{name: intel-gpu-resource-driver-chart, version: "*"}]
YAML
echo 'intel-gpu-resource-driver-chart: {cdi: {staticPath: /var/cdi}}' >"$WORK/umbrella/values.yaml"
CHART=$WORK/umbrella

helm lint --quiet --strict --kube-version 1.34.0 "$CHART"
render
shows . "$alone"
