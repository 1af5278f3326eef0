# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: intel-gpu-resource-driver-kubelet-plugin
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    matchLabels:
      app: intel-gpu-resource-driver
  updateStrategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: intel-gpu-resource-driver
        app.kubernetes.io/name: intel-gpu-resource-driver
        app.kubernetes.io/version: 0.2.0
      annotations:
        gpu.intel.com/rules: '[]'
        kubectl.kubernetes.io/default-container: kubelet-plugin
    spec:
      serviceAccountName: "intel-gpu-sa"
      automountServiceAccountToken: true
      # A Service named healthcheck would otherwise set HEALTHCHECK_PORT.
      enableServiceLinks: false
      priorityClassName: "system-node-critical"
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/master
          operator: Exists
        - effect: NoSchedule
          key: node.kubernetes.io/gpu
          operator: Exists
      initContainers:
        - name: probe
          image: "localhost/intel-gpu-resource-driver:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [/kubelet-gpu-plugin, probe]
          env:
            - {name: KUBELET_ROOT, value: "/var/lib/kubelet"}
            - {name: SYSFS_ROOT, value: /sysfs}
            - {name: DEVFS_ROOT, value: /devfs}
            - {name: RESTORE_LIMITS, value: "true"}
          resources:
            requests:
              cpu: 10m
              memory: 24Mi
          securityContext:
            # The device cgroup lets only a privileged container open a GPU that it has not claimed.
            privileged: true
            readOnlyRootFilesystem: true
            runAsUser: 0
          volumeMounts:
            - {name: plugin, mountPath: "/var/lib/kubelet/plugins/gpu.intel.com"}
            - {name: sysfs, mountPath: /sysfs, readOnly: true}
            - {name: devfs, mountPath: /devfs, readOnly: true}
      containers:
        - name: kubelet-plugin
          image: "localhost/intel-gpu-resource-driver:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [/kubelet-gpu-plugin]
          args:
            - --healthcheck-port=51516
            - --health-monitoring=true
            - --ignore-health-warning=true
          env:
            - name: BYPATH
              value: container
            - name: CDI_ROOT
              value: /var/run/cdi
            - name: CONSUMABLE_SHARES
              value: disabled
            - name: DEVICE_PLUGIN
              value: "false"
            - name: DRA_ENABLED
              value: "true"
            - name: ENABLE_MONITORING
              value: "false"
            - name: EVICT_UNHEALTHY
              value: "false"
            - name: GPU_RULES
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['gpu.intel.com/rules']
            - name: KUBELET_ROOT
              value: /var/lib/kubelet
            - name: METRICS_ENGINES
              value: "false"
            - name: METRICS_POD_USAGE
              value: "false"
            - name: METRICS_PORT
              value: "9100"
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: PLACEMENT
              value: spread
            - name: READY_WHILE_WAITING
              value: "true"
            - name: RENDER_D128
              value: "false"
            - name: REPLICAS
              value: "1"
            - name: SYSFS_ROOT
              value: /sysfs
          ports:
            - {name: healthcheck, containerPort: 51516}
            - {name: metrics, containerPort: 9100}
          startupProbe:
            grpc: {port: 51516, service: liveness}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            grpc: {port: 51516, service: liveness}
            periodSeconds: 30
            timeoutSeconds: 10
            # A plugin that hangs holds the lock until it is killed.
            terminationGracePeriodSeconds: 5
          readinessProbe:
            grpc: {port: 51516, service: readiness}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 24Mi
          securityContext:
            privileged: false
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
            readOnlyRootFilesystem: true
            # The kubelet's directories and the CDI directory belong to root.
            runAsUser: 0
          volumeMounts:
            - {name: plugins-registry, mountPath: "/var/lib/kubelet/plugins_registry"}
            - {name: plugin, mountPath: "/var/lib/kubelet/plugins/gpu.intel.com"}
            - {name: pod-resources, mountPath: "/var/lib/kubelet/pod-resources", readOnly: true}
            - {name: cdi, mountPath: "/var/run/cdi"}
            - {name: sysfs, mountPath: /sysfs, readOnly: true}
            - {name: xpumd, mountPath: /run/xpumd, readOnly: true}
            - {name: container-logs, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: plugins-registry
          hostPath: {path: "/var/lib/kubelet/plugins_registry", type: Directory}
        - name: plugin
          hostPath: {path: "/var/lib/kubelet/plugins/gpu.intel.com", type: DirectoryOrCreate}
        - name: pod-resources
          hostPath: {path: "/var/lib/kubelet/pod-resources", type: Directory}
        - name: cdi
          hostPath: {path: "/var/run/cdi", type: DirectoryOrCreate}
        - name: sysfs
          hostPath: {path: /sys, type: Directory}
        - name: devfs
          hostPath: {path: /dev, type: Directory}
        - name: xpumd
          hostPath: {path: /run/xpumd, type: DirectoryOrCreate}
        - name: container-logs
          hostPath: {path: /var/log/containers, type: DirectoryOrCreate}
