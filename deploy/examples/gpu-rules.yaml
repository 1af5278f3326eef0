# Rules for single GPUs. This is no Kubernetes object: give it to Helm with --values, or to the plugin with
# --gpu-rules-file. The first rule that matches a GPU applies, and `kubelet-gpu-plugin list` shows which.
# consumableShares needs the feature gate DRAConsumableCapacity, which is on from Kubernetes 1.36.
gpus:
  # The card that drives this desktop's screen is not offered.
  - match:
      nodeName: desk-1
      pciAddress: "0000:03:00.0"
    exclude: true
  # An integrated GPU takes three claims at a time.
  - match:
      kind: integrated
    consumableShares: 3
  # An Arc A770 or B580 takes as many claims as fit in its memory.
  - match:
      pciId: ["0x56a0", "0xe20b"]
    consumableShares: memory
  # Every other GPU goes to one claim at a time.
  - consumableShares: disabled
