# The class and the slice of a CPU driver, with three free cores on NUMA node 0 and four on node 1.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: cpu.example.com}
spec: {selectors: [{cel: {expression: device.driver == "cpu.example.com"}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-1-cpus}
spec:
  driver: cpu.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: core0, attributes: {resource.kubernetes.io/numaNode: {int: 0}}}
    - {name: core1, attributes: {resource.kubernetes.io/numaNode: {int: 0}}}
    - {name: core2, attributes: {resource.kubernetes.io/numaNode: {int: 0}}}
    - {name: core4, attributes: {resource.kubernetes.io/numaNode: {int: 1}}}
    - {name: core5, attributes: {resource.kubernetes.io/numaNode: {int: 1}}}
    - {name: core6, attributes: {resource.kubernetes.io/numaNode: {int: 1}}}
    - {name: core7, attributes: {resource.kubernetes.io/numaNode: {int: 1}}}
