{{- $port := int .Values.kubeletPlugin.healthcheckPort -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: intel-gpu-resource-driver-kubelet-plugin
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "intel-gpu.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "intel-gpu.selector" . | nindent 6 }}
  # One node at a time, so that a release that never becomes ready stops at the first.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 1}
  template:
    metadata:
      labels:
        {{- include "intel-gpu.selector" . | nindent 8 }}
        {{- include "intel-gpu.labels" . | nindent 8 }}
    spec:
      serviceAccountName: intel-gpu-sa
      {{- with .Values.kubeletPlugin.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.kubeletPlugin.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: kubelet-plugin
          image: {{ include "intel-gpu.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/kubelet-gpu-plugin]
          args:
            - --healthcheck-port={{ $port }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: SYSFS_ROOT, value: /sysfs}
          ports:
            - {name: healthcheck, containerPort: {{ $port }}}
          startupProbe:
            grpc: {port: {{ $port }}, service: liveness}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            grpc: {port: {{ $port }}, service: liveness}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            grpc: {port: {{ $port }}, service: readiness}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.kubeletPlugin.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            # The kubelet's folders and the CDI folder belong to root.
            runAsUser: 0
            privileged: false
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            # The kubelet opens the socket by the path that the plugin reports, so these two keep their host paths.
            - {name: plugins-registry, mountPath: /var/lib/kubelet/plugins_registry}
            - {name: plugin, mountPath: /var/lib/kubelet/plugins/gpu.intel.com}
            - {name: cdi, mountPath: /var/run/cdi}
            - {name: sysfs, mountPath: /sysfs, readOnly: true}
      volumes:
        - name: plugins-registry
          hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}
        - name: plugin
          hostPath: {path: /var/lib/kubelet/plugins/gpu.intel.com, type: DirectoryOrCreate}
        - name: cdi
          hostPath: {path: {{ .Values.cdi.dynamicPath | quote }}, type: DirectoryOrCreate}
        - name: sysfs
          hostPath: {path: /sys, type: Directory}
