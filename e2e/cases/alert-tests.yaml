# For `promtool test rules`. Each alert is quiet at first, and then fires for some of the series and not for the others.
rule_files: [alerts.yaml]
tests:
  - name: one GPU goes, one wedges, and one is away for a minute
    input_series:
      - {series: 'intel_gpu_fault{node="a", pci_address="gone", reason="Lost"}', values: _x5 1x10}
      - {series: 'intel_gpu_fault{node="a", pci_address="wedged", reason="Wedged"}', values: _x5 1x10}
      - {series: 'intel_gpu_fault{node="a", pci_address="back", reason="Lost"}', values: _x6 1 stale}
    alert_rule_test:
      - {alertname: IntelGPULost, eval_time: 6m}
      - {alertname: IntelGPUUnhealthy, eval_time: 6m}
      - alertname: IntelGPULost
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, node: a, pci_address: gone, reason: Lost}
            exp_annotations: {summary: GPU gone has gone from a.}
      - alertname: IntelGPUUnhealthy
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, node: a, pci_address: wedged, reason: Wedged}
            exp_annotations: {summary: GPU wedged of a has the fault Wedged.}

  - name: heat counts, and a power limit does not
    input_series:
      - {series: 'intel_gpu_temperature_celsius{node="a", pci_address="hot", sensor="pkg"}', values: 97x8 stale 97x10}
      - {series: 'intel_gpu_temperature_critical_celsius{node="a", pci_address="hot", sensor="pkg"}', values: 100x8 stale 100x10}
      - {series: 'intel_gpu_temperature_celsius{node="a", pci_address="warm", sensor="vram"}', values: 97x20}
      - {series: 'intel_gpu_temperature_critical_celsius{node="a", pci_address="warm", sensor="vram"}', values: 105x20}
      - {series: 'intel_gpu_throttled{node="a", pci_address="warm", gt="0", reason="pl1"}', values: 1x20}
      - {series: 'intel_gpu_throttled{node="a", pci_address="warm", gt="0", reason="thermal"}', values: 0x20}
      - {series: 'intel_gpu_throttled{node="a", pci_address="slowed", gt="0", reason="thermal"}', values: 1x20}
    alert_rule_test:
      - {alertname: IntelGPUHot, eval_time: 9m}
      - alertname: IntelGPUHot
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, pci_address: hot}
            exp_annotations: {summary: GPU hot of a is too hot.}
          - exp_labels: {severity: warning, node: a, pci_address: slowed}
            exp_annotations: {summary: GPU slowed of a is too hot.}

  - name: prepares that keep failing count, and a single failure does not
    input_series:
      - {series: 'intel_gpu_plugin_operation_errors_total{node="a", operation="prepare"}', values: 0+1x20}
      - {series: 'intel_gpu_plugin_operation_errors_total{node="b", operation="prepare"}', values: 0 1x20}
      - {series: 'intel_gpu_plugin_operation_errors_total{node="b", operation="unprepare"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: IntelGPUPreparesFailing, eval_time: 9m}
      - alertname: IntelGPUPreparesFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, operation: prepare}
            exp_annotations: {summary: Claims keep failing to prepare on a.}

  - name: a plugin that stays down counts, and a restart or another job does not
    input_series:
      - {series: 'up{job="intel-gpu-resource-driver", node="a"}', values: 1 0x10}
      - {series: 'up{job="intel-gpu-resource-driver", node="b"}', values: 1x6 0 0 1}
      - {series: 'up{job="other", node="b"}', values: 0x10}
    alert_rule_test:
      - {alertname: IntelGPUDriverDown, eval_time: 5m}
      - alertname: IntelGPUDriverDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: intel-gpu-resource-driver, node: a}
            exp_annotations: {summary: The GPU plugin of a does not answer.}
