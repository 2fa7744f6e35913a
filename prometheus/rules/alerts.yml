# Alerts on `accel_finding` leave the thresholds to the agent: docs/findings.md has them.
groups:
  - name: accelens.alerts
    rules:
      - alert: AccelensAgentDown
        expr: up{job=~".*accelens.*", job!~".*engines.*"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.instance }} cannot be scraped, so its devices are unwatched."
          runbook: docs/alerts.md#accelensagentdown
      - alert: AccelensSourceFailed
        expr: accel_source_state{state="failed"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.source }} source on {{ $labels.instance }} has failed, so its readings are missing."
          runbook: docs/alerts.md#accelenssourcefailed
      - alert: AcceleratorDown
        expr: accel_device_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is lost, hung or faulted."
          runbook: docs/alerts.md#acceleratordown
      - alert: AcceleratorFatalXid
        expr: accel_finding{kind="xid_fatal"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} reported an XID that calls for a reset or a reboot."
          runbook: docs/alerts.md#acceleratorfatalxid
      - alert: AcceleratorUncorrectedEcc
        expr: accel_finding{kind="ecc_uncorrected"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has an uncorrected memory error."
          runbook: docs/alerts.md#acceleratoruncorrectedecc
      - alert: AcceleratorRowRemapFailed
        expr: accel_row_remap_failed == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} could not replace a bad memory row."
          runbook: docs/alerts.md#acceleratorrowremapfailed
      - alert: AcceleratorThermalThrottle
        expr: accel_finding{kind="thermal_throttle"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is slowing itself down because it is too hot."
          runbook: docs/alerts.md#acceleratorthermalthrottle
      - alert: AcceleratorPcieDegraded
        expr: accel_finding{kind="pcie_degraded"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} works over a narrower or slower PCIe link than it has."
          runbook: docs/alerts.md#acceleratorpciedegraded
      - alert: AcceleratorStraggler
        expr: accel_finding{kind="straggler"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} lags behind the other devices of its job."
          runbook: docs/alerts.md#acceleratorstraggler
      - alert: AcceleratorAllocatedIdle
        expr: accel_finding{kind="allocated_idle"}
        for: 60m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has been held without use for an hour."
          runbook: docs/alerts.md#acceleratorallocatedidle
      - alert: EngineEndpointDown
        expr: accel_endpoint_up == 0 and on (job, instance, endpoint) last_over_time(accel_engine_info[1h])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The engine at {{ $labels.endpoint }} on {{ $labels.instance }} has stopped answering for its metrics."
          runbook: docs/alerts.md#engineendpointdown
      - alert: EngineKvPressure
        expr: accel_finding{kind="kv_pressure"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} has a full KV cache, and requests wait or are preempted."
          runbook: docs/alerts.md#enginekvpressure
      - alert: EngineSloViolated
        expr: accel_finding{kind="slo_violated"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} misses its latency objective."
          runbook: docs/alerts.md#enginesloviolated
