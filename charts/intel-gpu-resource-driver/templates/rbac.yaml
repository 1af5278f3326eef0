apiVersion: v1
kind: ServiceAccount
metadata:
  name: intel-gpu-sa
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: intel-gpu-resource-driver-role
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
rules:
  # The Node owns its slices, which takes its UID.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: intel-gpu-resource-driver-rolebinding
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: intel-gpu-resource-driver-role}
subjects:
  - {kind: ServiceAccount, name: intel-gpu-sa, namespace: {{ .Release.Namespace | quote }}}
