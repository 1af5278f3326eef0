apiVersion: apps/v1
kind: DaemonSet
metadata: {name: intel-gpu-resource-driver-kubelet-plugin}
spec:
  selector: {matchLabels: {app: intel-gpu-resource-driver}}
  template:
    metadata: {labels: {app: intel-gpu-resource-driver}}
    spec:
      serviceAccountName: intel-gpu-sa
      containers:
        - name: kubelet-plugin
          image: localhost/stand-in:1
          command: [/stand-in]
          args: [intel, /var/lib/kubelet, /sysfs, /etc/cdi, /var/run/cdi, /var/lib/kubelet/plugins/stand-in]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: SYSFS_ROOT, value: /sysfs}
          ports: [{containerPort: 51516, name: healthcheck}]
          securityContext:
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsUser: 0
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: plugins-registry, mountPath: /var/lib/kubelet/plugins_registry}
            - {name: plugins, mountPath: /var/lib/kubelet/plugins}
            - {name: cdi, mountPath: /etc/cdi}
            - {name: varruncdi, mountPath: /var/run/cdi}
            - {name: sysfs, mountPath: /sysfs}
      volumes:
        - {name: plugins-registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
        - {name: plugins, hostPath: {path: /var/lib/kubelet/plugins}}
        - {name: cdi, hostPath: {path: {{ .Values.cdi.staticPath }}}}
        - {name: varruncdi, hostPath: {path: {{ .Values.cdi.dynamicPath }}}}
        - {name: sysfs, hostPath: {path: /sys}}
