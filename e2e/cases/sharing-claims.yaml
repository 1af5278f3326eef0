# Requests for the chart's classes, for an amount of memory and for two GPUs.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: integrated}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-integrated.intel.com}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: discrete}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-discrete.intel.com}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: shared}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-shared.intel.com}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: exclusive}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-exclusive.intel.com}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: memory-1mi}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.intel.com, capacity: {requests: {memory: 1Mi}}}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: memory-6gi}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.intel.com, capacity: {requests: {memory: 6Gi}}}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: memory-4gi}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.intel.com, capacity: {requests: {memory: 4Gi}}}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: two-gpus}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.intel.com, count: 2}}]}}}
