# An alert for a finding is `pod:accel_problem:present{kind="KIND"}`: the finding, with its owner's namespace and pod.
# The thresholds are the agent's, and docs/findings.md has them. docs/alerts.md says how to set runbook_url's base.
groups:
  - name: accelens.alerts
    rules:
      # The one pod that holds a device, or that uses it where the kubelet names none. A shared device has no owner.
      - record: device:accel_owner:info
        expr: >-
          group by (cluster, job, instance, uuid, namespace, pod) (
            accel_allocation_info or on (cluster, job, instance, uuid) accel_workload_memory_used_bytes{pod!=""}
          )
          and on (cluster, job, instance, uuid)
          count by (cluster, job, instance, uuid) (
            group by (cluster, job, instance, uuid, namespace, pod) (
              accel_allocation_info or on (cluster, job, instance, uuid) accel_workload_memory_used_bytes{pod!=""}
            )
          ) == 1
      # The pod of an engine. An engine that stops answering has no series, so its last pod is carried over.
      - record: endpoint:accel_owner:info
        expr: >-
          topk by (cluster, job, instance, endpoint) (
            1, group by (cluster, job, instance, endpoint, namespace, pod) (accel_engine_info{pod!=""})
          )
          or on (cluster, job, instance, endpoint) (
            endpoint:accel_owner:info and on (cluster, job, instance, endpoint) accel_endpoint_up == 0
          )
      # All that is wrong with a node, device or engine. A namespace or pod here would be the agent's own.
      # While a driver is stuck none of its devices is up, and only those that the agent itself blames count as down.
      # A critical finding is carried over for up to 15 minutes in which its agent is away, as during a rollout.
      - record: subject:accel_problem:present
        expr: >-
          group without (namespace, pod, container) (
            accel_finding
            or label_replace(
              (accel_device_up == 0 unless on (cluster, job, instance) accel_finding{kind="driver_stuck"})
              or (accel_device_up == 0 and on (cluster, job, instance, uuid) accel_finding{kind="device_down"}),
              "gauge", "device_up", "", ""
            )
            or label_replace(accel_row_remap_failed == 1, "gauge", "row_remap_failed", "", "")
            or label_replace(accel_endpoint_up == 0, "gauge", "endpoint_up", "", "")
          )
          or (
            subject:accel_problem:present{severity="critical"}
            and on (cluster, job, instance) last_over_time(accel_source_state[15m])
            unless on (cluster, job, instance) accel_source_state
          )
      # A problem keeps the owner that it began with. With new labels it would be a new alert, so a pod that crashes
      # every minute would keep `for` from ever passing, and a drain would page again.
      - record: pod:accel_problem:present
        expr: >-
          (pod:accel_problem:present and ignoring (namespace, pod) subject:accel_problem:present)
          or ignoring (namespace, pod) subject:accel_problem:present
            * on (cluster, job, instance, uuid) group_left (namespace, pod) device:accel_owner:info
          or ignoring (namespace, pod) subject:accel_problem:present
            * on (cluster, job, instance, endpoint) group_left (namespace, pod) endpoint:accel_owner:info
          or ignoring (namespace, pod) subject:accel_problem:present
      - alert: AccelensAgentDown
        expr: up{job=~".*accelens.*", job!~".*engines.*"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.instance }} cannot be scraped, so its devices are unwatched."
          runbook: docs/alerts.md#accelensagentdown
          runbook_url: docs/alerts.md#accelensagentdown
      - alert: AccelensSourceFailed
        expr: >-
          accel_source_state{state="failed"} == 1
          unless (accel_source_state{source="nvml"} and on (cluster, job, instance) accel_finding{kind="driver_stuck"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.source }} source on {{ $labels.instance }} has failed, so its readings are missing."
          runbook: docs/alerts.md#accelenssourcefailed
          runbook_url: docs/alerts.md#accelenssourcefailed
      - alert: AcceleratorDown
        expr: pod:accel_problem:present{gauge="device_up"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is lost, hung or faulted."
          runbook: docs/alerts.md#acceleratordown
          runbook_url: docs/alerts.md#acceleratordown
      - alert: AcceleratorDriverStuck
        expr: pod:accel_problem:present{kind="driver_stuck"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The driver on {{ $labels.instance }} does not answer, so its devices cannot be read."
          runbook: docs/alerts.md#acceleratordriverstuck
          runbook_url: docs/alerts.md#acceleratordriverstuck
      - alert: AcceleratorFatalXid
        expr: pod:accel_problem:present{kind="xid_fatal"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} reported an XID that calls for a reset or a reboot."
          runbook: docs/alerts.md#acceleratorfatalxid
          runbook_url: docs/alerts.md#acceleratorfatalxid
      - alert: AcceleratorUncorrectedEcc
        expr: pod:accel_problem:present{kind="ecc_uncorrected"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has an uncorrected memory error."
          runbook: docs/alerts.md#acceleratoruncorrectedecc
          runbook_url: docs/alerts.md#acceleratoruncorrectedecc
      - alert: AcceleratorRowRemapFailed
        expr: pod:accel_problem:present{gauge="row_remap_failed"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} could not replace a bad memory row."
          runbook: docs/alerts.md#acceleratorrowremapfailed
          runbook_url: docs/alerts.md#acceleratorrowremapfailed
      - alert: AcceleratorRecoveryRequired
        expr: pod:accel_problem:present{kind="recovery_required"}
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} needs a reset or a reboot, says its driver."
          runbook: docs/alerts.md#acceleratorrecoveryrequired
          runbook_url: docs/alerts.md#acceleratorrecoveryrequired
      - alert: AcceleratorSwitchFatalError
        expr: pod:accel_problem:present{kind="sxid_fatal"}
        labels:
          severity: critical
        annotations:
          summary: "The NVSwitch at {{ $labels.device }} on {{ $labels.instance }} reported a fatal error."
          runbook: docs/alerts.md#acceleratorswitchfatalerror
          runbook_url: docs/alerts.md#acceleratorswitchfatalerror
      - alert: AcceleratorMissing
        expr: pod:accel_problem:present{kind="device_missing"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has fewer accelerators than it should."
          runbook: docs/alerts.md#acceleratormissing
          runbook_url: docs/alerts.md#acceleratormissing
      - alert: AcceleratorDriverAbsent
        expr: pod:accel_problem:present{kind="driver_absent", severity="critical"}
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "The accelerators of {{ $labels.instance }} have no driver."
          runbook: docs/alerts.md#acceleratordriverabsent
          runbook_url: docs/alerts.md#acceleratordriverabsent
      - alert: AcceleratorFabricUnhealthy
        expr: pod:accel_problem:present{kind="fabric_unhealthy", severity="critical"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has no working NVLink fabric."
          runbook: docs/alerts.md#acceleratorfabricunhealthy
          runbook_url: docs/alerts.md#acceleratorfabricunhealthy
      - alert: AcceleratorNvlinkLost
        expr: pod:accel_problem:present{kind="nvlink_degraded", severity="critical"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has lost NVLinks."
          runbook: docs/alerts.md#acceleratornvlinklost
          runbook_url: docs/alerts.md#acceleratornvlinklost
      - alert: NetworkPortDown
        expr: pod:accel_problem:present{kind="network_port_down", severity="critical"}
        for: 4m
        labels:
          severity: critical
        annotations:
          summary: "The RDMA port {{ $labels.device }} on {{ $labels.instance }} was active and is down."
          runbook: docs/alerts.md#networkportdown
          runbook_url: docs/alerts.md#networkportdown
      - alert: AcceleratorLinkErrors
        expr: pod:accel_problem:present{kind=~"nvlink_degraded|network_port_down|fabric_unhealthy|xid_warning", severity="warning"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} reports errors that call for no drain yet."
          runbook: docs/alerts.md#acceleratorlinkerrors
          runbook_url: docs/alerts.md#acceleratorlinkerrors
      - alert: NodeVerdictUnknown
        expr: >-
          group by (cluster, job, instance) (accel_devices_expected)
          unless on (cluster, job, instance) (accel_node_drain or accel_finding{kind="driver_stuck"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} should have accelerators, and the agent cannot tell whether they work."
          runbook: docs/alerts.md#nodeverdictunknown
          runbook_url: docs/alerts.md#nodeverdictunknown
      - alert: AcceleratorThermalThrottle
        expr: pod:accel_problem:present{kind="thermal_throttle"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is slowing itself down because it is too hot."
          runbook: docs/alerts.md#acceleratorthermalthrottle
          runbook_url: docs/alerts.md#acceleratorthermalthrottle
      - alert: AcceleratorPcieDegraded
        expr: pod:accel_problem:present{kind="pcie_degraded"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} works over a narrower or slower PCIe link than it has."
          runbook: docs/alerts.md#acceleratorpciedegraded
          runbook_url: docs/alerts.md#acceleratorpciedegraded
      - alert: AcceleratorStraggler
        expr: pod:accel_problem:present{kind="straggler"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} lags behind the other devices of its job."
          runbook: docs/alerts.md#acceleratorstraggler
          runbook_url: docs/alerts.md#acceleratorstraggler
      - alert: AcceleratorAllocatedIdle
        # The tenants of a shared device each answer for their own part, so only those that were idle are named.
        expr: >-
          subject:accel_problem:present{kind="allocated_idle"}
          * on (cluster, job, instance, uuid) group_right (kind, endpoint)
          group without (container, partition) (
            rate(accel_allocation_idle_seconds_total[5m]) > 0.98 * (rate(accel_allocation_seconds_total[5m]) > 0)
          )
          or on (cluster, job, instance, uuid) pod:accel_problem:present{kind="allocated_idle"}
        for: 60m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has been held without use for an hour."
          runbook: docs/alerts.md#acceleratorallocatedidle
          runbook_url: docs/alerts.md#acceleratorallocatedidle
      # One alert for the finding and for the gauge, which takes 5 minutes and also knows an agent that has restarted.
      - alert: EngineEndpointDown
        expr: >-
          group without (kind, severity, gauge) (
            pod:accel_problem:present{kind="engine_down", severity="warning"}
            or pod:accel_problem:present{gauge="endpoint_up"}
              and on (cluster, job, instance, endpoint) max_over_time(accel_endpoint_up[4m]) == 0
              and on (cluster, job, instance, endpoint) last_over_time(accel_engine_info[1h])
          )
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The engine at {{ $labels.endpoint }} on {{ $labels.instance }} has stopped answering for its metrics."
          runbook: docs/alerts.md#engineendpointdown
          runbook_url: docs/alerts.md#engineendpointdown
      - alert: EngineStalled
        expr: pod:accel_problem:present{kind="engine_stalled"}
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} has requests and gives no tokens."
          runbook: docs/alerts.md#enginestalled
          runbook_url: docs/alerts.md#enginestalled
      # A queue behind a full KV cache is EngineKvPressure's.
      - alert: EngineQueueing
        expr: >-
          pod:accel_problem:present{kind="engine_queueing"}
          unless on (cluster, job, instance, endpoint) accel_finding{kind="kv_pressure"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} has a standing queue."
          runbook: docs/alerts.md#enginequeueing
          runbook_url: docs/alerts.md#enginequeueing
      - alert: EngineOnCpu
        expr: pod:accel_problem:present{kind="engine_on_cpu", severity="warning"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} runs on the CPU, although the node has an accelerator."
          runbook: docs/alerts.md#engineoncpu
          runbook_url: docs/alerts.md#engineoncpu
      - alert: EngineKvTransferFailing
        expr: pod:accel_problem:present{kind="kv_transfer_failing"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "KV transfers between prefill and decode fail for {{ $labels.endpoint }} on {{ $labels.instance }}."
          runbook: docs/alerts.md#enginekvtransferfailing
          runbook_url: docs/alerts.md#enginekvtransferfailing
      - alert: EngineKvPressure
        expr: pod:accel_problem:present{kind="kv_pressure"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} has a full KV cache, and requests wait or are preempted."
          runbook: docs/alerts.md#enginekvpressure
          runbook_url: docs/alerts.md#enginekvpressure
      - alert: EngineSloViolated
        expr: pod:accel_problem:present{kind="slo_violated"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} misses its latency objective."
          runbook: docs/alerts.md#enginesloviolated
          runbook_url: docs/alerts.md#enginesloviolated
