# shellcheck shell=bash
# The NetworkPolicy keeps the probes, the API server and the chosen scrapers working. No label takes the pod out of a selector.

on=--set=networkPolicy.enabled=true
scrapers='--set-json=networkPolicy.scrapers=[{"namespaceSelector":{}}]'
policy='all("NetworkPolicy").spec'
probes='{"ports":[{"port":51516,"protocol":"TCP"}]}'

render "$scrapers"
shows "[$policy]" '[]'

render "$on"
shows "$policy | [.policyTypes, .ingress, .egress]" "[[\"Ingress\",\"Egress\"],[$probes],[{}]]"

render "$on" "$scrapers" --set metrics.port=9400,kubeletPlugin.healthcheckPort=8081
shows "$policy.ingress | map([.from, .ports[].port])" '[[null,8081],[[{"namespaceSelector":{}}],9400]]'

render "$on" "$scrapers" --set metrics.enabled=false
shows "$policy.ingress" "[$probes]"
render "$on" --set kubeletPlugin.healthcheckPort=-1,networkPolicy.scrapers=null,networkPolicy.apiServer=null
shows "$policy | [.ingress, .egress]" '[null,[{}]]'

# Without DRA, only recovery calls the API server.
render "$on" --set dra.enabled=false,devicePlugin.enabled=true
shows "$policy | [.policyTypes, .egress]" '[["Ingress","Egress"],null]'
render "$on" --set dra.enabled=false,devicePlugin.enabled=true,kubeletPlugin.autoRecover=true
shows "$policy.egress" '[{}]'

# The API server would drop these keys, and what is left selects everything.
refuses prometheus --set 'networkPolicy.scrapers[0].podSelector.prometheus=main'
refuses cidr --set networkPolicy.apiServer.cidr=192.0.2.1/32
refuses number --set 'networkPolicy.apiServer.ports[0].number=6443'
refuses scrapers --set-json 'networkPolicy.scrapers=[{}]'

expect "the warning about the PodMonitor" "networkPolicy.scrapers is empty, so Prometheus cannot reach the metrics port." \
  warnings "$on" --set metrics.podMonitor.enabled=true
expect "the warnings with scrapers" "" warnings "$on" "$scrapers" --set metrics.podMonitor.enabled=true

labels='daemonset.spec.template.metadata.labels'
render "$on" --set kubeletPlugin.podLabels.app=mine,kubeletPlugin.podLabels.team=a
shows "$labels | [.app, .team]" '["intel-gpu-resource-driver","a"]'
shows "[daemonset.spec.selector, $policy.podSelector] | unique" '[{"matchLabels":{"app":"intel-gpu-resource-driver"}}]'
expect "the warning about a label" "kubeletPlugin.podLabels.app has no effect, because the DaemonSet's selector sets that label." \
  warnings --set kubeletPlugin.podLabels.app=mine,kubeletPlugin.podLabels.team=a
refuses podLabels --set kubeletPlugin.podLabels.gpu=true

# Helm's `merge` would replace an empty value.
render "$on" --set-json 'selectorLabelsOverride={"gpu":""}' --set kubeletPlugin.podLabels.gpu=a,kubeletPlugin.podLabels.app=mine
shows "[($labels | .gpu, .app), $policy.podSelector.matchLabels]" '["","mine",{"gpu":""}]'
