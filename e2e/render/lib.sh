# shellcheck shell=bash
# Rendering the chart and querying the result.

# Short names for the jq filters, which run on the list of all rendered objects.
# shellcheck disable=SC2016 # jq expands these
PARTS='
  def all($kind): .[] | select(.kind == $kind);
  def daemonset: all("DaemonSet");
  def pod: daemonset.spec.template.spec;
  def plugin: pod.containers[0];
  def init: pod.initContainers[0];
  def flag($name): [plugin.args[] | select(startswith("--\($name)=")) | sub("^[^=]*="; "")] | last;
  def variable($name): .env[] | select(.name == $name).value;
  def setting($name): [plugin | variable($name)] | last;
  def extended: [all("DeviceClass") | select(.spec.extendedResourceName) | [.metadata.name, .spec.extendedResourceName]];
  def rules: daemonset.spec.template.metadata.annotations["gpu.intel.com/rules"] | fromjson;
  def host_paths: [pod.volumes[].hostPath.path];
  def mounts(container): (pod.volumes | map({(.name): .hostPath.path}) | add) as $host
    | [container.volumeMounts[] | "\($host[.name]):\(.mountPath)\(if .readOnly then ":ro" else "" end)"];
  def cdi: [setting("CDI_ROOT"), setting("INTEL_CDI_ROOT"), (mounts(plugin)[] | select(contains("cdi")))];'

template() { helm template intel-gpu "$CHART" --namespace gpus --kube-version 1.34.0 "$@"; }

# Turns the manifests on the input into one JSON list.
as_json() { kubectl patch --local --filename - --type merge --patch '{}' --output json | jq -s .; }

# render [HELM FLAG]...: renders the chart for the calls of `shows` that follow.
render() { template "$@" | as_json >"$WORK/objects.json"; }

query() { jq -cSr "$PARTS $1" "${2:-$WORK/objects.json}"; }

# shows FILTER WANTED
shows() { expect "$1" "$2" query "$1"; }

# refuses WORDS [HELM FLAG]...: rendering stops with a message that matches the pattern *WORDS*.
refuses() {
  local message
  ! message=$(template "${@:2}" 2>&1) || fail "the chart accepts ${*:2}" || return
  [[ $message == *$1* ]] || fail "the refusal of ${*:2} lacks '$1': $message"
}

# evaluate EXPRESSION [HELM FLAG]...: a template expression in the chart's scope, as JSON.
evaluate() {
  [[ -d $WORK/copy ]] || cp -r "$CHART" "$WORK/copy"
  echo "result: {{ $1 | toJson }}" >"$WORK/copy/templates/evaluate.yaml"
  CHART=$WORK/copy template --show-only templates/evaluate.yaml "${@:2}" | sed -n 's/^result: //p'
}

# warnings [HELM FLAG]...: those of NOTES.txt, which `helm template` does not print.
warnings() {
  evaluate 'include (print .Template.BasePath "/NOTES.txt") .' "$@" | jq -r . | sed -n 's/^WARNING: //p'
}
