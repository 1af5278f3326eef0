# A pod with a GPU to itself. `kubectl logs one-gpu` shows its device nodes.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: one-gpu
spec:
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
  name: one-gpu
spec:
  restartPolicy: Never
  resourceClaims:
    - {name: gpu, resourceClaimTemplateName: one-gpu}
  containers:
    - name: main
      image: busybox:1
      command: [ls, /dev/dri]
      resources:
        claims: [{name: gpu}]
