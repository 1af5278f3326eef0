# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "intel-gpu-sa"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
automountServiceAccountToken: true
