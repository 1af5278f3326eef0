# Kubernetes 1.34 shows a device's health only for a claim that the pod names directly, and under the claim's own name.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: card}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-discrete.intel.com}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  resourceClaims: [{name: card, resourceClaimName: card}]
  containers:
    - name: main
      image: localhost/busybox:1
      command: [sh, -c, "trap exit TERM; sleep inf & wait"]
      resources: {claims: [{name: card}]}
