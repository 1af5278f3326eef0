# shellcheck shell=bash
# doctor names what is wrong in the cluster: a missing class and a missing permission.
use_machine igpu-a770

# without_object KIND NAME CMD...: runs CMD while that object is gone.
without_object() {
  local object
  object=$(kubectl get "$1" "$2" --output json | jq 'del(.metadata | .uid, .resourceVersion, .creationTimestamp)')
  kubectl delete "$1" "$2" >/dev/null
  "${@:3}"
  kubectl create --validate=false -f - <<<"$object" >/dev/null
}

# claim_verb VERB: the one thing that the plugin's role may do with claims.
claim_verb() {
  kubectl get clusterrole intel-gpu-resource-driver-role --output json |
    jq --arg verb "$1" '(.rules[] | select(.resources == ["resourceclaims"]).verbs) = [$verb]' |
    kubectl replace --validate=false -f - >/dev/null
}

without_object deviceclass gpu.intel.com expect_finding problem classes gpu.intel.com pod_doctor

claim_verb watch
expect_finding problem rbac resourceclaims pod_doctor
claim_verb get
expect_sound pod_doctor
