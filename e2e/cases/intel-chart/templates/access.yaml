apiVersion: v1
kind: ServiceAccount
metadata: {name: intel-gpu-sa}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: intel-gpu-resource-driver-role}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: intel-gpu-resource-driver-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: intel-gpu-resource-driver-role}
subjects: [{kind: ServiceAccount, name: intel-gpu-sa, namespace: {{ .Release.Namespace }}}]
---
# Only the names are Intel's. The policy refuses nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: resourceslices-policy-dra-kubelet-plugin-gpu}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [resource.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [resourceslices]}]
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: resourceslices-policy-dra-kubelet-plugin-gpu}
spec: {policyName: resourceslices-policy-dra-kubelet-plugin-gpu, validationActions: [Deny]}
