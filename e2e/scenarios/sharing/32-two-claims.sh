# shellcheck shell=bash
# With bypath=all, a non-root container with two claims has working links, variables and metadata for both.
use_machine server
use_rules no-rules --set kubeletPlugin.bypath=all

apply <"$E2E/cases/two-claims.yaml"
wait_for_pods app
own=()
for claim in left right; do
  own+=("$(metadata_in app "$claim" '.requests[].devices[].attributes.pciAddress.string' | uniq)")
done
expect "the GPUs in the metadata" "$(gpus_of app)" sorted_words < <(printf '%s\n' "${own[@]}")
expect "the nodes in the pod" "$(drm_nodes "${own[@]}")" nodes_in app
expect "the links that work" "$(links_for "${own[@]}")" links_in app -c
expect "access through them" "allowed allowed" access_in app "$(render_links "${own[@]}")"
expect_variables app "${own[@]}"
