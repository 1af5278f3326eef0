# shellcheck shell=bash
# Specs go to a folder that the user's runtime reads, and no folder is mounted twice.

# folders STATIC DYNAMIC WANTED: WANTED has CDI_ROOT, INTEL_CDI_ROOT and the mounts.
folders() {
  render --set "cdi.staticPath=$1,cdi.dynamicPath=$2"
  shows 'cdi | map(. // "-") | join(" ")' "$3"
}

folders "" /var/run/cdi "/var/run/cdi - /var/run/cdi:/var/run/cdi"
folders /etc/cdi /var/run/cdi "/var/run/cdi /etc/cdi /var/run/cdi:/var/run/cdi /etc/cdi:/etc/cdi"
folders /etc/cdi/ /var/run/cdi/ "/var/run/cdi /etc/cdi /var/run/cdi:/var/run/cdi /etc/cdi:/etc/cdi"
folders /var/cdi /var/run/cdi "/var/cdi /var/cdi /var/cdi:/var/cdi"
folders "" /var/cdi "/var/cdi - /var/cdi:/var/cdi"
folders /cdi/a /cdi/b "/cdi/b /cdi/a /cdi/b:/cdi/b /cdi/a:/cdi/a"
folders /run/cdi /run/cdi/ "/run/cdi /run/cdi /run/cdi:/run/cdi"
folders /var/run/cdi /run/cdi "/run/cdi /run/cdi /run/cdi:/run/cdi"
