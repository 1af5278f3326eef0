# A slice as Intel's driver publishes it for the machine igpu-a770, with fewer attributes.
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: node-1-gpu.intel.com-x7k2p
  ownerReferences: [{apiVersion: v1, kind: Node, name: node-1, uid: NODE_UID, controller: true}]
spec:
  driver: gpu.intel.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: 0000-03-00-0-0x56a0
      attributes: {family: {string: Arc}, driver: {string: i915}, pciAddress: {string: "0000:03:00.0"}}
      capacity: {memory: {value: 16Gi}, millicores: {value: 1k}}
    - name: 0000-00-02-0-0x46a6
      attributes: {family: {string: Unknown}, driver: {string: i915}, pciAddress: {string: "0000:00:02.0"}}
      capacity: {memory: {value: "0"}, millicores: {value: 1k}}
