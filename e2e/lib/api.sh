# shellcheck shell=bash
# Reading from the real node's API server at a fraction of kubectl's cost.

# The API server listens on its own Service address, so no kube-proxy is needed.
SERVICE_IP=10.96.0.1

# api_curl PATH [CURL OPTION]...
api_curl() { curl -fsS --cacert "$NODE_DIR/api.crt" -H "@$NODE_DIR/authorization" "${@:2}" "https://$SERVICE_IP$1"; }

api_get() { api_curl "$1" --max-time 10; }

# api_query PATH FILTER: the result of a jq filter on what is at PATH.
api_query() { api_get "$1" | jq -r "$2"; }

# dry_run TOKEN METHOD PATH [CURL OPTION]...: `allowed`, or the reason why not. It passes admission and stores nothing.
dry_run() {
  curl -sS --max-time 10 --cacert "$NODE_DIR/api.crt" -H "Authorization: Bearer $1" -X "$2" "${@:4}" \
    "https://$SERVICE_IP$3?dryRun=All" |
    jq -r 'if .status == "Failure" then "\(.code) \(.message | sub(".*denied request: "; ""))" else "allowed" end'
}

serves_dra() { [[ $(api_query /apis 'any(.groups[]; .name == "resource.k8s.io")') == true ]]; }
