# shellcheck shell=bash
# A non-root container with one claim for two of eight GPUs has links, access, variables and metadata for just those.
use_machine server

RUN_AS=1000 start_pods two-gpus app
read -ra own <<<"$(gpus_of app)"
expect "the number of its GPUs" 2 echo "${#own[@]}"
expect "the nodes in the pod" "$(drm_nodes "${own[@]}")" nodes_in app
expect "the links" "$(links_for "${own[@]}")" links_in app
expect "access through the links" "allowed allowed" access_in app "$(render_links "${own[@]}")"
expect_variables app "${own[@]}"

claim=$(claim_of app '.metadata | "default/\(.name) \(.uid)"')
expect "the metadata" "metadata.resource.k8s.io/v1beta1 $claim gpu ${own[*]}
metadata.resource.k8s.io/v1alpha1 $claim gpu ${own[*]}" metadata_in app gpu '[.apiVersion,
  (.metadata | "\(.namespace)/\(.name)", .uid), .podClaimName,
  ([.requests[].devices[].attributes["resource.kubernetes.io/pciBusID"].string] | sort[])] | join(" ")'

# This user may not make nodes, so the other render nodes are put into the container for it.
root=/proc/$(pid_of_container "$(container_of app)")/root
others=()
for address in $(slices '.[].spec.devices[].attributes.pciAddress.string'); do
  [[ " ${own[*]} " != *" $address "* ]] || continue
  IFS='=:' read -r path major minor < <(describe_nodes "/sys/bus/pci/devices/$address"/drm/renderD*)
  mknod -m 666 "$root$path" c "$major" "$minor"
  others+=("$path")
done
expect "access to the other GPUs" "denied denied denied denied denied denied" access_in app "${others[*]}"
