# An LLM server that requests 10 GiB of a card's memory. On a shared card the rest stays free for other claims; an exclusive
# card of at least that size is given whole. Without kubeletPlugin.enforceMemory nothing stops the server from using more,
# so size its model and cache to fit.
# Needs the feature gate DRAConsumableCapacity, which is on from Kubernetes 1.36. Without it the API server drops
# `capacity`, and any card will do.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: llm-server
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu-discrete.intel.com
            capacity:
              requests: {memory: 10Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: llm-server
spec:
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}
  resourceClaims:
    - {name: gpu, resourceClaimTemplateName: llm-server}
  containers:
    - name: main
      image: busybox:1
      # Level Zero and OpenCL find their GPUs through these links.
      command: [ls, /dev/dri/by-path]
      resources:
        claims: [{name: gpu}]
