# A rule file for Prometheus. It expects the job intel-gpu-resource-driver, and the label `node` on its targets.
groups:
  - name: intel-gpu
    rules:
      - alert: IntelGPULost
        expr: intel_gpu_fault{reason="Lost"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.pci_address }} has gone from {{ $labels.node }}.
      - alert: IntelGPUUnhealthy
        expr: intel_gpu_fault{reason!="Lost"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.pci_address }} of {{ $labels.node }} has the fault {{ $labels.reason }}.
      # Few kernels give a critical temperature, so throttling counts too. The windows bridge scrapes without sensors.
      - alert: IntelGPUHot
        expr: |
          group by (node, pci_address) (
            avg_over_time(intel_gpu_temperature_celsius[5m])
              >= last_over_time(intel_gpu_temperature_critical_celsius[5m]) - 5
            or avg_over_time(intel_gpu_throttled{reason=~"thermal|prochot|ratl|vr_thermalert"}[5m]) > 0.5
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.pci_address }} of {{ $labels.node }} is too hot.
      # One error is over in 5 minutes; the kubelet repeats a prepare that keeps failing well within that.
      - alert: IntelGPUPreparesFailing
        expr: increase(intel_gpu_plugin_operation_errors_total{operation="prepare"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Claims keep failing to prepare on {{ $labels.node }}.
      - alert: IntelGPUDriverDown
        expr: up{job="intel-gpu-resource-driver"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The GPU plugin of {{ $labels.node }} does not answer.
