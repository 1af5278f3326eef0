# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
# RBAC cannot tell one node's slices from another's. This confines each plugin to those of its own node and driver.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: resourceslices-policy-dra-kubelet-plugin-gpu
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [resource.k8s.io]
        apiVersions: [v1, v1beta1, v1beta2]
        operations: [CREATE, UPDATE, DELETE]
        resources: [resourceslices]
  # The kubelet and the garbage collector must still be able to delete.
  matchConditions:
    - name: is-the-plugin
      expression: request.userInfo.username == "system:serviceaccount:kube-system:intel-gpu-sa"
  variables:
    - name: node
      expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"][?0].orValue("")
    # An update can change neither the node nor the driver of a slice.
    - name: slice
      expression: 'request.operation == "CREATE" ? object : oldObject'
  validations:
    - expression: variables.node != ""
      reason: Forbidden
      message: the token names no node; the plugin needs the one that the kubelet mounts into its pod
    - expression: variables.slice.spec.?nodeName.orValue("") == variables.node
      reason: Forbidden
      messageExpression: '"the plugin on " + variables.node + " may write only the slices of that node"'
    - expression: variables.slice.spec.driver == "gpu.intel.com"
      reason: Forbidden
      message: the plugin may write only the slices of gpu.intel.com
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: resourceslices-policy-dra-kubelet-plugin-gpu
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: resourceslices-policy-dra-kubelet-plugin-gpu
  validationActions: [Deny]
