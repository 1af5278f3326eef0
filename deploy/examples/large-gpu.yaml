# A pod with a GPU that has at least 8 GiB of its own memory.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: large-gpu
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.intel.com
            selectors:
              - cel:
                  expression: device.capacity["gpu.intel.com"].memory.compareTo(quantity("8Gi")) >= 0
---
apiVersion: v1
kind: Pod
metadata:
  name: large-gpu
spec:
  restartPolicy: Never
  resourceClaims:
    - {name: gpu, resourceClaimTemplateName: large-gpu}
  containers:
    - name: main
      image: busybox:1
      command: [ls, /dev/dri]
      resources:
        claims: [{name: gpu}]
