apiVersion: v2
name: intel-gpu-resource-driver
description: A Dynamic Resource Allocation driver that gives pods Intel GPUs
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.34.0-0"
keywords: [dra, gpu, intel]
