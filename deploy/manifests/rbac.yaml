# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: intel-gpu-resource-driver-role
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
rules:
  # The Node owns its slices, which takes its UID.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch, create, update, delete]}
  # Events tell a Node of the health of its GPUs, and a pod that it runs without its GPU.
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # For the doctor command.
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: intel-gpu-resource-driver-rolebinding
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: intel-gpu-resource-driver-role}
subjects:
  - kind: ServiceAccount
    name: "intel-gpu-sa"
    namespace: "kube-system"
