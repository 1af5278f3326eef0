# A non-root container with two claims.
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  securityContext: {runAsUser: 1000, runAsGroup: 1000}
  resourceClaims:
    - {name: left, resourceClaimTemplateName: whole-gpu}
    - {name: right, resourceClaimTemplateName: whole-gpu}
  containers:
    - name: main
      image: localhost/busybox:1
      command: [sh, -c, "trap exit TERM; sleep inf & wait"]
      resources: {claims: [{name: left}, {name: right}]}
