# shellcheck shell=bash
# The plugin is ready without an API server, and a pod gets its GPU without CDI.
use_machine mini-pc
! serves_dra || fail "the cluster serves resource.k8s.io"
expect "the plugin's tokens" 0 plugin_pod '[.spec.volumes[].projected // empty] | length'
expect_allocatable i915=1

start_limit_pods i915 app
expect_as_from_claim app "$IGPU"
# CDI would have opened the node to every user.
expect "the mode of its render node" 660 in_pod app stat -c %a "$(node_of "$IGPU" render)"
