rule_files:
  - ../rules/alerts.yml
evaluation_interval: 1m
tests:
  - name: AccelensAgentDown fires
    interval: 1m
    input_series:
      - { series: 'up{job="accelens", instance="node-1"}', values: 0x90 }
    alert_rule_test:
      - alertname: AccelensAgentDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: "accelens", instance: "node-1", severity: "warning" }
            exp_annotations:
              summary: The agent on node-1 cannot be scraped, so its devices are unwatched.
              runbook: docs/alerts.md#accelensagentdown
              runbook_url: docs/alerts.md#accelensagentdown
  - name: AccelensAgentDown stays quiet
    interval: 1m
    input_series:
      - { series: 'up{job="accelens", instance="node-1"}', values: 0x3 1x90 }
      - { series: 'up{job="accelens-engines", instance="node-2"}', values: 0x90 }
    alert_rule_test:
      - alertname: AccelensAgentDown
        eval_time: 6m
        exp_alerts: []
  - name: AccelensSourceFailed fires
    interval: 1m
    input_series:
      - { series: 'accel_source_state{instance="node-1", source="nvml", state="failed"}', values: 1x90 }
    alert_rule_test:
      - alertname: AccelensSourceFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: { instance: "node-1", source: "nvml", state: "failed", severity: "warning" }
            exp_annotations:
              summary: The nvml source on node-1 has failed, so its readings are missing.
              runbook: docs/alerts.md#accelenssourcefailed
              runbook_url: docs/alerts.md#accelenssourcefailed
  - name: AccelensSourceFailed stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_source_state{instance="node-1", source="nvml", state="failed"}', values: 0x90 }
      - { series: 'accel_source_state{instance="node-1", source="nvml", state="absent"}', values: 1x90 }
    alert_rule_test:
      - alertname: AccelensSourceFailed
        eval_time: 11m
        exp_alerts: []
  - name: AcceleratorDown fires
    interval: 1m
    input_series:
      - { series: 'accel_device_up{instance="node-1", device="gpu0"}', values: 0x90 }
    alert_rule_test:
      - alertname: AcceleratorDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { gauge: "device_up", instance: "node-1", device: "gpu0", severity: "critical" }
            exp_annotations:
              summary: gpu0 on node-1 is lost, hung or faulted.
              runbook: docs/alerts.md#acceleratordown
              runbook_url: docs/alerts.md#acceleratordown
  - name: AcceleratorDown stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_device_up{instance="node-1", device="gpu0"}', values: 1 0 1x90 }
    alert_rule_test:
      - alertname: AcceleratorDown
        eval_time: 3m
        exp_alerts: []
  - name: AcceleratorDriverStuck fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{instance="node-1", kind="driver_stuck", severity="critical"}', values: 1x90 }
      - { series: 'accel_device_up{instance="node-1", device="gpu0", uuid="a"}', values: 0x90 }
      - { series: 'accel_device_up{instance="node-1", device="gpu1", uuid="b"}', values: 0x90 }
      - { series: 'accel_source_state{instance="node-1", source="nvml", state="failed"}', values: 1x90 }
      - { series: 'accel_devices_expected{instance="node-1", vendor="nvidia"}', values: 2x90 }
    alert_rule_test:
      - alertname: AcceleratorDriverStuck
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: "node-1", kind: "driver_stuck", severity: "critical" }
            exp_annotations:
              summary: The driver on node-1 does not answer, so its devices cannot be read.
              runbook: docs/alerts.md#acceleratordriverstuck
              runbook_url: docs/alerts.md#acceleratordriverstuck
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="AcceleratorDriverStuck"}', value: 1 }
  - name: AcceleratorDriverStuck stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{instance="node-1", kind="driver_stuck", severity="critical"}', values: 1 1 stale }
    alert_rule_test:
      - alertname: AcceleratorDriverStuck
        eval_time: 3m
        exp_alerts: []
  - name: A stuck driver hides neither a device that is known to be lost nor one of another node
    interval: 1m
    input_series:
      - { series: 'accel_finding{instance="node-1", kind="driver_stuck", severity="critical"}', values: 1x90 }
      - { series: 'accel_finding{instance="node-1", kind="device_down", severity="critical", uuid="b"}', values: 1x90 }
      - { series: 'accel_device_up{instance="node-1", uuid="a"}', values: 0x90 }
      - { series: 'accel_device_up{instance="node-1", uuid="b"}', values: 0x90 }
      - { series: 'accel_device_up{instance="node-2", uuid="c"}', values: 0x90 }
    promql_expr_test:
      - expr: count by (uuid) (ALERTS{alertname="AcceleratorDown"})
        eval_time: 3m
        exp_samples:
          - { labels: '{uuid="b"}', value: 1 }
          - { labels: '{uuid="c"}', value: 1 }
  - name: AcceleratorFatalXid fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="xid_fatal", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorFatalXid
        eval_time: 1m
        exp_alerts:
          - exp_labels: { kind: "xid_fatal", instance: "node-1", device: "gpu0", severity: "critical" }
            exp_annotations:
              summary: gpu0 on node-1 reported an XID that calls for a reset or a reboot.
              runbook: docs/alerts.md#acceleratorfatalxid
              runbook_url: docs/alerts.md#acceleratorfatalxid
  - name: AcceleratorFatalXid stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="power_capped", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorFatalXid
        eval_time: 1m
        exp_alerts: []
  - name: AcceleratorUncorrectedEcc fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="ecc_uncorrected", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorUncorrectedEcc
        eval_time: 1m
        exp_alerts:
          - exp_labels: { kind: "ecc_uncorrected", instance: "node-1", device: "gpu0", severity: "critical" }
            exp_annotations:
              summary: gpu0 on node-1 has an uncorrected memory error.
              runbook: docs/alerts.md#acceleratoruncorrectedecc
              runbook_url: docs/alerts.md#acceleratoruncorrectedecc
  - name: AcceleratorUncorrectedEcc stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="power_capped", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorUncorrectedEcc
        eval_time: 1m
        exp_alerts: []
  - name: AcceleratorRowRemapFailed fires
    interval: 1m
    input_series:
      - { series: 'accel_row_remap_failed{instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorRowRemapFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: { gauge: "row_remap_failed", instance: "node-1", device: "gpu0", severity: "critical" }
            exp_annotations:
              summary: gpu0 on node-1 could not replace a bad memory row.
              runbook: docs/alerts.md#acceleratorrowremapfailed
              runbook_url: docs/alerts.md#acceleratorrowremapfailed
  - name: AcceleratorRowRemapFailed stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_row_remap_failed{instance="node-1", device="gpu0"}', values: 0x90 }
    alert_rule_test:
      - alertname: AcceleratorRowRemapFailed
        eval_time: 1m
        exp_alerts: []
  - name: AcceleratorThermalThrottle fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="thermal_throttle", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorThermalThrottle
        eval_time: 6m
        exp_alerts:
          - exp_labels: { kind: "thermal_throttle", instance: "node-1", device: "gpu0", severity: "warning" }
            exp_annotations:
              summary: gpu0 on node-1 is slowing itself down because it is too hot.
              runbook: docs/alerts.md#acceleratorthermalthrottle
              runbook_url: docs/alerts.md#acceleratorthermalthrottle
  - name: AcceleratorThermalThrottle stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="power_capped", instance="node-1", device="gpu0"}', values: 1x90 }
      - { series: 'accel_finding{kind="thermal_throttle", instance="node-1", device="gpu0"}', values: 1x3 stale }
    alert_rule_test:
      - alertname: AcceleratorThermalThrottle
        eval_time: 6m
        exp_alerts: []
  - name: AcceleratorPcieDegraded fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="pcie_degraded", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorPcieDegraded
        eval_time: 11m
        exp_alerts:
          - exp_labels: { kind: "pcie_degraded", instance: "node-1", device: "gpu0", severity: "warning" }
            exp_annotations:
              summary: gpu0 on node-1 works over a narrower or slower PCIe link than it has.
              runbook: docs/alerts.md#acceleratorpciedegraded
              runbook_url: docs/alerts.md#acceleratorpciedegraded
  - name: AcceleratorPcieDegraded stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="host_bound", instance="node-1", device="gpu0"}', values: 1x90 }
      - { series: 'accel_finding{kind="pcie_degraded", instance="node-1", device="gpu0"}', values: 1x8 stale }
    alert_rule_test:
      - alertname: AcceleratorPcieDegraded
        eval_time: 11m
        exp_alerts: []
  - name: AcceleratorStraggler fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="straggler", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorStraggler
        eval_time: 16m
        exp_alerts:
          - exp_labels: { kind: "straggler", instance: "node-1", device: "gpu0", severity: "warning" }
            exp_annotations:
              summary: gpu0 on node-1 lags behind the other devices of its job.
              runbook: docs/alerts.md#acceleratorstraggler
              runbook_url: docs/alerts.md#acceleratorstraggler
  - name: AcceleratorStraggler stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="host_bound", instance="node-1", device="gpu0"}', values: 1x90 }
      - { series: 'accel_finding{kind="straggler", instance="node-1", device="gpu0"}', values: 1x13 stale }
    alert_rule_test:
      - alertname: AcceleratorStraggler
        eval_time: 16m
        exp_alerts: []
  - name: AcceleratorAllocatedIdle fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="allocated_idle", instance="node-1", device="gpu0"}', values: 1x90 }
    alert_rule_test:
      - alertname: AcceleratorAllocatedIdle
        eval_time: 61m
        exp_alerts:
          - exp_labels: { kind: "allocated_idle", instance: "node-1", device: "gpu0", severity: "info" }
            exp_annotations:
              summary: gpu0 on node-1 has been held without use for an hour.
              runbook: docs/alerts.md#acceleratorallocatedidle
              runbook_url: docs/alerts.md#acceleratorallocatedidle
  - name: AcceleratorAllocatedIdle stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="tensor_unused", instance="node-1", device="gpu0"}', values: 1x90 }
      - { series: 'accel_finding{kind="allocated_idle", instance="node-1", device="gpu0"}', values: 1x58 stale }
    alert_rule_test:
      - alertname: AcceleratorAllocatedIdle
        eval_time: 61m
        exp_alerts: []
  - name: EngineEndpointDown fires
    interval: 1m
    input_series:
      - { series: 'accel_endpoint_up{instance="node-1", endpoint="10.0.0.5:8000"}', values: 1 0x90 }
      - { series: 'accel_engine_info{instance="node-1", endpoint="10.0.0.5:8000", engine="vllm"}', values: 1 stale }
    alert_rule_test:
      - alertname: EngineEndpointDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: The engine at 10.0.0.5:8000 on node-1 has stopped answering for its metrics.
              runbook: docs/alerts.md#engineendpointdown
              runbook_url: docs/alerts.md#engineendpointdown
  - name: EngineEndpointDown stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_endpoint_up{instance="node-1", endpoint="10.0.0.5:8000"}', values: 1 0x90 }
    alert_rule_test:
      - alertname: EngineEndpointDown
        eval_time: 6m
        exp_alerts: []
  - name: EngineStalled fires
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_stalled", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x90
    alert_rule_test:
      - alertname: EngineStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: { kind: "engine_stalled", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: 10.0.0.5:8000 on node-1 has requests and gives no tokens.
              runbook: docs/alerts.md#enginestalled
              runbook_url: docs/alerts.md#enginestalled
  - name: EngineStalled stays quiet
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_stalled", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1 stale
    alert_rule_test:
      - alertname: EngineStalled
        eval_time: 2m
        exp_alerts: []
  - name: EngineQueueing fires
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_queueing", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x90
    alert_rule_test:
      - alertname: EngineQueueing
        eval_time: 11m
        exp_alerts:
          - exp_labels: { kind: "engine_queueing", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: 10.0.0.5:8000 on node-1 has a standing queue.
              runbook: docs/alerts.md#enginequeueing
              runbook_url: docs/alerts.md#enginequeueing
  - name: EngineQueueing stays quiet
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_queueing", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x9 stale
    alert_rule_test:
      - alertname: EngineQueueing
        eval_time: 11m
        exp_alerts: []
  - name: EngineOnCpu fires
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_on_cpu", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x90
    alert_rule_test:
      - alertname: EngineOnCpu
        eval_time: 11m
        exp_alerts:
          - exp_labels: { kind: "engine_on_cpu", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: 10.0.0.5:8000 on node-1 runs on the CPU, although the node has an accelerator.
              runbook: docs/alerts.md#engineoncpu
              runbook_url: docs/alerts.md#engineoncpu
  - name: EngineOnCpu stays quiet
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="engine_on_cpu", severity="info", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x90
    alert_rule_test:
      - alertname: EngineOnCpu
        eval_time: 11m
        exp_alerts: []
  - name: EngineKvTransferFailing fires
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="kv_transfer_failing", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x90
    alert_rule_test:
      - alertname: EngineKvTransferFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels:
              { kind: "kv_transfer_failing", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: KV transfers between prefill and decode fail for 10.0.0.5:8000 on node-1.
              runbook: docs/alerts.md#enginekvtransferfailing
              runbook_url: docs/alerts.md#enginekvtransferfailing
  - name: EngineKvTransferFailing stays quiet
    interval: 1m
    input_series:
      - series: 'accel_finding{kind="kv_transfer_failing", severity="warning", instance="node-1", endpoint="10.0.0.5:8000"}'
        values: 1x4 stale
    alert_rule_test:
      - alertname: EngineKvTransferFailing
        eval_time: 6m
        exp_alerts: []
  - name: EngineKvPressure fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="kv_pressure", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x90 }
    alert_rule_test:
      - alertname: EngineKvPressure
        eval_time: 11m
        exp_alerts:
          - exp_labels: { kind: "kv_pressure", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: 10.0.0.5:8000 on node-1 has a full KV cache, and requests wait or are preempted.
              runbook: docs/alerts.md#enginekvpressure
              runbook_url: docs/alerts.md#enginekvpressure
  - name: EngineKvPressure stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="slo_violated", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x90 }
      - { series: 'accel_finding{kind="kv_pressure", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x8 stale }
    alert_rule_test:
      - alertname: EngineKvPressure
        eval_time: 11m
        exp_alerts: []
  - name: EngineSloViolated fires
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="slo_violated", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x90 }
    alert_rule_test:
      - alertname: EngineSloViolated
        eval_time: 11m
        exp_alerts:
          - exp_labels: { kind: "slo_violated", instance: "node-1", endpoint: "10.0.0.5:8000", severity: "warning" }
            exp_annotations:
              summary: 10.0.0.5:8000 on node-1 misses its latency objective.
              runbook: docs/alerts.md#enginesloviolated
              runbook_url: docs/alerts.md#enginesloviolated
  - name: EngineSloViolated stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="kv_pressure", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x90 }
      - { series: 'accel_finding{kind="slo_violated", instance="node-1", endpoint="10.0.0.5:8000"}', values: 1x8 stale }
    alert_rule_test:
      - alertname: EngineSloViolated
        eval_time: 11m
        exp_alerts: []
  - name: AcceleratorRecoveryRequired fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="recovery_required", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorRecoveryRequired
        eval_time: 1m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "recovery_required", severity: "critical" }
            exp_annotations:
              summary: dev0 on node-1 needs a reset or a reboot, says its driver.
              runbook: docs/alerts.md#acceleratorrecoveryrequired
              runbook_url: docs/alerts.md#acceleratorrecoveryrequired
  - name: AcceleratorRecoveryRequired stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="xid_application", severity="info"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorRecoveryRequired
        eval_time: 1m
        exp_alerts: []
  - name: AcceleratorSwitchFatalError fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="sxid_fatal", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorSwitchFatalError
        eval_time: 1m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "sxid_fatal", severity: "critical" }
            exp_annotations:
              summary: The NVSwitch at dev0 on node-1 reported a fatal error.
              runbook: docs/alerts.md#acceleratorswitchfatalerror
              runbook_url: docs/alerts.md#acceleratorswitchfatalerror
  - name: AcceleratorSwitchFatalError stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="xid_application", severity="info"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorSwitchFatalError
        eval_time: 1m
        exp_alerts: []
  - name: AcceleratorMissing fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="device_missing", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "device_missing", severity: "critical" }
            exp_annotations:
              summary: node-1 has fewer accelerators than it should.
              runbook: docs/alerts.md#acceleratormissing
              runbook_url: docs/alerts.md#acceleratormissing
  - name: AcceleratorMissing stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="xid_application", severity="info"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorMissing
        eval_time: 3m
        exp_alerts: []
  - name: AcceleratorDriverAbsent fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="driver_absent", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorDriverAbsent
        eval_time: 16m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "driver_absent", severity: "critical" }
            exp_annotations:
              summary: The accelerators of node-1 have no driver.
              runbook: docs/alerts.md#acceleratordriverabsent
              runbook_url: docs/alerts.md#acceleratordriverabsent
  - name: AcceleratorDriverAbsent stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="driver_absent", severity="warning"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorDriverAbsent
        eval_time: 16m
        exp_alerts: []
  - name: AcceleratorFabricUnhealthy fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="fabric_unhealthy", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorFabricUnhealthy
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "fabric_unhealthy", severity: "critical" }
            exp_annotations:
              summary: dev0 on node-1 has no working NVLink fabric.
              runbook: docs/alerts.md#acceleratorfabricunhealthy
              runbook_url: docs/alerts.md#acceleratorfabricunhealthy
  - name: AcceleratorFabricUnhealthy stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="fabric_unhealthy", severity="warning"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorFabricUnhealthy
        eval_time: 6m
        exp_alerts: []
  - name: AcceleratorNvlinkLost fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="nvlink_degraded", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorNvlinkLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "nvlink_degraded", severity: "critical" }
            exp_annotations:
              summary: dev0 on node-1 has lost NVLinks.
              runbook: docs/alerts.md#acceleratornvlinklost
              runbook_url: docs/alerts.md#acceleratornvlinklost
  - name: AcceleratorNvlinkLost stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="nvlink_degraded", severity="warning"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorNvlinkLost
        eval_time: 3m
        exp_alerts: []
  - name: NetworkPortDown fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="network_port_down", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: NetworkPortDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "network_port_down", severity: "critical" }
            exp_annotations:
              summary: The RDMA port dev0 on node-1 was active and is down.
              runbook: docs/alerts.md#networkportdown
              runbook_url: docs/alerts.md#networkportdown
  - name: NetworkPortDown stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="network_port_down", severity="warning"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: NetworkPortDown
        eval_time: 5m
        exp_alerts: []
  - name: AcceleratorLinkErrors fires
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="nvlink_degraded", severity="warning"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorLinkErrors
        eval_time: 16m
        exp_alerts:
          - exp_labels: { instance: "node-1", device: "dev0", kind: "nvlink_degraded", severity: "warning" }
            exp_annotations:
              summary: dev0 on node-1 reports errors that call for no drain yet.
              runbook: docs/alerts.md#acceleratorlinkerrors
              runbook_url: docs/alerts.md#acceleratorlinkerrors
  - name: AcceleratorLinkErrors stays quiet
    interval: 1m
    input_series:
      - {
          series: 'accel_finding{instance="node-1", device="dev0", kind="nvlink_degraded", severity="critical"}',
          values: 1x90,
        }
    alert_rule_test:
      - alertname: AcceleratorLinkErrors
        eval_time: 16m
        exp_alerts: []
  - name: NodeVerdictUnknown fires
    interval: 1m
    input_series:
      - { series: 'accel_devices_expected{instance="node-1", vendor="nvidia"}', values: 8x90 }
    alert_rule_test:
      - alertname: NodeVerdictUnknown
        eval_time: 16m
        exp_alerts:
          - exp_labels: { instance: "node-1", severity: "warning" }
            exp_annotations:
              summary: node-1 should have accelerators, and the agent cannot tell whether they work.
              runbook: docs/alerts.md#nodeverdictunknown
              runbook_url: docs/alerts.md#nodeverdictunknown
  - name: NodeVerdictUnknown stays quiet
    interval: 1m
    input_series:
      - { series: 'accel_devices_expected{instance="node-1", vendor="nvidia"}', values: 8x90 }
      - { series: 'accel_node_drain{instance="node-1", action="none"}', values: 0x90 }
    alert_rule_test:
      - alertname: NodeVerdictUnknown
        eval_time: 16m
        exp_alerts: []
