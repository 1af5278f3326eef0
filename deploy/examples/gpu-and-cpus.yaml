# A pod with a GPU and four CPU cores of the same NUMA node. The cores come from a DRA driver for CPUs, which must publish
# resource.kubernetes.io/numaNode. Put its class in place of cpu.example.com. This asks for one device for each core; if
# the driver has one for each NUMA node, replace `count` with a request for its capacity.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: gpu-and-cpus
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.intel.com
        - name: cpus
          exactly:
            deviceClassName: cpu.example.com
            count: 4
      constraints:
        # A GPU whose NUMA node the kernel does not know lacks the attribute, and is never picked.
        - matchAttribute: resource.kubernetes.io/numaNode
---
apiVersion: v1
kind: Pod
metadata:
  name: gpu-and-cpus
spec:
  restartPolicy: Never
  resourceClaims:
    - {name: devices, resourceClaimTemplateName: gpu-and-cpus}
  containers:
    - name: main
      image: busybox:1
      command: [sh, -c, 'echo "$INTEL_GPU_PCI_ADDRESS"; grep Cpus_allowed_list /proc/self/status']
      resources:
        claims: [{name: devices}]
