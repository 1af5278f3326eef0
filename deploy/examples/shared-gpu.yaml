# Two pods on one GPU: both name the same claim, in place of a template.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: shared-gpu
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.intel.com
---
apiVersion: v1
kind: Pod
metadata:
  name: shared-gpu-1
spec:
  restartPolicy: Never
  resourceClaims:
    - {name: gpu, resourceClaimName: shared-gpu}
  containers:
    - name: main
      image: busybox:1
      command: [sh, -c, "ls /dev/dri; trap exit TERM; sleep inf & wait"]
      resources:
        claims: [{name: gpu}]
---
apiVersion: v1
kind: Pod
metadata:
  name: shared-gpu-2
spec:
  restartPolicy: Never
  resourceClaims:
    - {name: gpu, resourceClaimName: shared-gpu}
  containers:
    - name: main
      image: busybox:1
      command: [sh, -c, "ls /dev/dri; trap exit TERM; sleep inf & wait"]
      resources:
        claims: [{name: gpu}]
