# shellcheck shell=bash
# Reading from the real node's API server at a fraction of kubectl's cost.

# The API server listens on its own Service address, so no kube-proxy is needed.
SERVICE_IP=10.96.0.1

api_get() {
  curl -fsS --max-time 10 --cacert "$NODE_DIR/api.crt" -H "@$NODE_DIR/authorization" "https://$SERVICE_IP$1"
}

# api_query PATH FILTER: the result of a jq filter on what is at PATH.
api_query() { api_get "$1" | jq -r "$2"; }

serves_dra() { [[ $(api_query /apis 'any(.groups[]; .name == "resource.k8s.io")') == true ]]; }
