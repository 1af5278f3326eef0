# The class and the slice of a NIC driver. Its one NIC is on the third PCIe root of the machine `server`.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: rdma-nic}
spec: {selectors: [{cel: {expression: device.driver == "nic.example.com"}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-1-nics}
spec:
  driver: nic.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices: [{name: nic0, attributes: {resource.kubernetes.io/pcieRoot: {string: "pci0000:97"}}}]
