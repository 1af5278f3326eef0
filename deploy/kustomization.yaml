# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manifests/admission-policy.yaml
  - manifests/daemonset.yaml
  - manifests/deviceclass.yaml
  - manifests/rbac.yaml
  - manifests/serviceaccount.yaml
