#!/bin/bash
# Packages the chart into a directory, under its own name and under that of Intel's chart. A parent chart nests values
# under the name of its dependency, and Helm ignores those under any other name.
#
#   chart.sh DIRECTORY [REPOSITORY [TAG]]     these become the defaults of image.repository and image.tag
set -euo pipefail

(($# >= 1 && $# <= 3)) || { echo "usage: chart.sh DIRECTORY [REPOSITORY [TAG]]" >&2; exit 2; }
directory=$1 repository=${2:-} tag=${3:-}
name=intel-gpu-resource-driver

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chart=$work/chart

# set_image KEY VALUE
set_image() { sed -i "/^image:/,/^[a-z]/s|^  $1: .*|  $1: \"$2\"|" "$chart/values.yaml"; }

cp -r "$(dirname "$0")/../../charts/$name" "$chart"
[[ -z $repository ]] || set_image repository "$repository"
[[ -z $tag ]] || set_image tag "$tag"
helm package "$chart" --destination "$directory" >/dev/null
sed -i "s/^name: .*/name: $name-chart/" "$chart/Chart.yaml"
helm package "$chart" --destination "$directory" >/dev/null
