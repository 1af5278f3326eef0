# A transcoder that runs as an ordinary user on an integrated GPU. It takes one share if that GPU is shared, and else all
# of it. A real one, which needs hardware and FFmpeg, would run:
#   ffmpeg -hwaccel vaapi -hwaccel_device "$INTEL_GPU_RENDER_NODE" ...
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: transcoder
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu-integrated.intel.com
---
apiVersion: v1
kind: Pod
metadata:
  name: transcoder
spec:
  restartPolicy: Never
  # No supplementalGroups: the host's group `render` does not matter.
  securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}
  resourceClaims:
    - {name: gpu, resourceClaimTemplateName: transcoder}
  containers:
    - name: main
      image: busybox:1
      command: [sh, -c, 'test -w "$INTEL_GPU_RENDER_NODE" && echo "$INTEL_GPU_RENDER_NODE"']
      resources:
        claims: [{name: gpu}]
