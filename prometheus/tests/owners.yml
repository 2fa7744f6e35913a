rule_files:
  - ../rules/alerts.yml
evaluation_interval: 1m
tests:
  - name: an alert names the one pod that holds its device, and never the agent's own
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="xid_fatal", uuid="held", namespace="monitoring", pod="agent"}', values: 1x5 }
      - { series: 'accel_finding{kind="xid_fatal", uuid="shared", namespace="monitoring", pod="agent"}', values: 1x5 }
      - { series: 'accel_finding{kind="xid_fatal", uuid="used"}', values: 1x5 }
      - { series: 'accel_allocation_info{uuid="held", namespace="ml", pod="train", container="a"}', values: 1x5 }
      - { series: 'accel_allocation_info{uuid="held", namespace="ml", pod="train", container="b"}', values: 1x5 }
      - { series: 'accel_allocation_info{uuid="shared", namespace="ml", pod="one"}', values: 1x5 }
      - { series: 'accel_allocation_info{uuid="shared", namespace="web", pod="other"}', values: 1x5 }
      - { series: 'accel_workload_memory_used_bytes{uuid="used", namespace="ml", pod="squatter"}', values: 9x5 }
    promql_expr_test:
      - expr: group by (uuid, namespace, pod) (ALERTS{alertname="AcceleratorFatalXid"})
        eval_time: 2m
        exp_samples:
          - { labels: '{uuid="held", namespace="ml", pod="train"}', value: 1 }
          - { labels: '{uuid="shared"}', value: 1 }
          - { labels: '{uuid="used", namespace="ml", pod="squatter"}', value: 1 }
  - name: pods that come and go neither hold an alert back nor rename it, and the next problem has the next owner
    interval: 1m
    input_series:
      - { series: 'accel_device_up{uuid="u"}', values: 0x4 1x1 0x5 }
      - { series: 'accel_allocation_info{uuid="u", namespace="ml", pod="first"}', values: 1 stale }
      - { series: 'accel_allocation_info{uuid="u", namespace="ml", pod="second"}', values: _ 1 stale }
      - { series: 'accel_allocation_info{uuid="u", namespace="ml", pod="third"}', values: _ _ 1x10 }
    promql_expr_test:
      - expr: group by (alertstate, pod) (ALERTS)
        eval_time: 2m
        exp_samples: [{ labels: '{alertstate="firing", pod="first"}', value: 1 }]
      - expr: group by (alertstate, pod) (ALERTS)
        eval_time: 6m
        exp_samples: []
      - expr: group by (alertstate, pod) (ALERTS)
        eval_time: 9m
        exp_samples: [{ labels: '{alertstate="firing", pod="third"}', value: 1 }]
  - name: an engine that has stopped answering is still its pod's
    interval: 1m
    input_series:
      - { series: 'accel_endpoint_up{endpoint="e"}', values: 1 0x20 }
      - { series: 'accel_engine_info{endpoint="e", rank="0", namespace="ml", pod="llm"}', values: 1 stale }
      - { series: 'accel_engine_info{endpoint="e", rank="1", namespace="ml", pod="llm"}', values: 1 stale }
    promql_expr_test:
      - expr: group by (alertname, alertstate, namespace, pod) (ALERTS)
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="EngineEndpointDown", alertstate="firing", namespace="ml", pod="llm"}', value: 1 }
  - name: an engine that hangs has one alert, from a minute after its finding
    interval: 1m
    input_series:
      - { series: 'accel_endpoint_up{endpoint="e"}', values: 1 0x20 }
      - { series: 'accel_engine_info{endpoint="e", namespace="ml", pod="llm"}', values: 1 stale }
      - { series: 'accel_finding{endpoint="e", kind="engine_down", severity="warning"}', values: _ 1x20 }
    promql_expr_test:
      - expr: count by (alertname, alertstate, pod) (ALERTS)
        eval_time: 2m
        exp_samples: &one
          - { labels: '{alertname="EngineEndpointDown", alertstate="firing", pod="llm"}', value: 1 }
      - expr: count by (alertname, alertstate, pod) (ALERTS)
        eval_time: 15m
        exp_samples: *one
  - name: a queue behind a full KV cache has one alert
    interval: 1m
    input_series:
      - { series: 'accel_finding{endpoint="e", kind="engine_queueing", severity="warning"}', values: 1x20 }
      - { series: 'accel_finding{endpoint="e", kind="kv_pressure", severity="warning"}', values: 1x20 }
    promql_expr_test:
      - expr: count by (alertname, alertstate) (ALERTS)
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="EngineKvPressure", alertstate="firing"}', value: 1 }]
  - name: on a GPU in MIG mode, only the idle tenant is told
    interval: 1m
    input_series:
      - { series: 'accel_finding{kind="allocated_idle", uuid="u"}', values: 1x70 }
      - { series: 'accel_allocation_seconds_total{uuid="u", namespace="a", pod="idle"}', values: 0+20x70 }
      - { series: 'accel_allocation_idle_seconds_total{uuid="u", namespace="a", pod="idle"}', values: 0+20x70 }
      - { series: 'accel_allocation_seconds_total{uuid="u", namespace="b", pod="busy"}', values: 0+20x70 }
      - { series: 'accel_allocation_idle_seconds_total{uuid="u", namespace="b", pod="busy"}', values: 0x70 }
    promql_expr_test:
      - expr: group by (alertstate, namespace, pod) (ALERTS)
        eval_time: 65m
        exp_samples: [{ labels: '{alertstate="firing", namespace="a", pod="idle"}', value: 1 }]
