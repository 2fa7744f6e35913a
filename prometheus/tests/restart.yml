# A critical finding's alert is carried over while its agent is away.
rule_files:
  - ../rules/alerts.yml
evaluation_interval: 1m
tests:
  - name: AcceleratorRecoveryRequired outlasts a restart of the agent
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="recovery_required", severity="critical"}',
          values: 1x3 stale,
        }
      - { series: 'accel_source_state{instance="node-1", source="host", state="ok"}', values: 1x3 stale }
    alert_rule_test:
      - alertname: AcceleratorRecoveryRequired
        eval_time: 8m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "recovery_required", severity: "critical" }
            exp_annotations:
              summary: dev0 on node-1 needs a reset or a reboot, says its driver.
              runbook: docs/alerts.md#acceleratorrecoveryrequired
              runbook_url: docs/alerts.md#acceleratorrecoveryrequired
  - name: AcceleratorRecoveryRequired ends when the agent is back without the fault
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="recovery_required", severity="critical"}',
          values: 1x3 stale,
        }
      - { series: 'accel_source_state{instance="node-1", source="host", state="ok"}', values: 1x3 stale _ 1x9 }
    alert_rule_test:
      - alertname: AcceleratorRecoveryRequired
        eval_time: 8m
        exp_alerts: []
  - name: AcceleratorRecoveryRequired ends when the node has gone for good
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="recovery_required", severity="critical"}',
          values: 1x3 stale,
        }
      - { series: 'accel_source_state{instance="node-1", source="host", state="ok"}', values: 1x3 stale }
    alert_rule_test:
      - alertname: AcceleratorRecoveryRequired
        eval_time: 25m
        exp_alerts: []
